<?xml version="1.0"?>
<!-- No IDs, no prefixes, and a path on the machine that made the export. -->
<punnet>
	<documentset>
		<document>
			<contentset><content><url>C:\export\minutes.txt</url></content></contentset>
			<dataset><data name="title"><value>Spring meeting</value></data></dataset>
		</document>
	</documentset>
</punnet>
