<?xml version="1.0"?>
<order item="oscilloscope" quantity="2"/>
