<?xml version='1.0' encoding='UTF-8'?>
<ns:punnet xmlns:ns="http://www.arondor.com/xml/document" punnetId="4711#1">
	<ns:documentset>
		<ns:document documentId="4711">
			<ns:contentset>
				<ns:content mimeType="text/plain">
					<ns:property name="hash" value="3e9ff370dd74dcded6834efbc37e763abc8407d6079e23918ca178869525dfe6" />
					<ns:url>4711.txt</ns:url>
				</ns:content>
			</ns:contentset>
			<ns:dataset>
				<ns:data name="title" type="String"><ns:value>Lease, north warehouse</ns:value></ns:data>
				<ns:data name="party" type="String"><ns:value>Landlord</ns:value><ns:value>Tenant</ns:value></ns:data>
			</ns:dataset>
			<ns:folderset><ns:folder parent-path="/contracts" name="2021" /></ns:folderset>
		</ns:document>
	</ns:documentset>
</ns:punnet>
