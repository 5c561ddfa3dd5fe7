package importer_test

import (
	"fmt"
	"html"
	"strings"
)

// These write the files of a BizTalk application.

const (
	passThru   = "Microsoft.BizTalk.DefaultPipelines.PassThruReceive"
	xmlReceive = "Microsoft.BizTalk.DefaultPipelines.XMLReceive"
)

func bindings(parts ...string) string {
	collections := map[string]string{}
	for _, part := range parts {
		name, _, _ := strings.Cut(part[1:], " ")
		collections[name] += part
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="utf-8"?><BindingInfo>
<ModuleRefCollection><ModuleRef><Services>%s</Services></ModuleRef></ModuleRefCollection><SendPortCollection>%s</SendPortCollection>
<DistributionListCollection>%s</DistributionListCollection><ReceivePortCollection>%s</ReceivePortCollection></BindingInfo>`,
		collections["Service"], collections["SendPort"], collections["DistributionList"], collections["ReceivePort"])
}

// receivePort has one FILE location of the same name. The extra elements are the port's and the location's.
func receivePort(name, pipeline string, extra ...string) string {
	return fmt.Sprintf(`<ReceivePort Name="%s"><ReceiveLocations><ReceiveLocation Name="%[1]s">%[3]s<Address>C:\In\%[1]s\*.xml</Address>
<ReceiveLocationTransportType Name="FILE"/><ReceivePipeline Name="%[2]s"/></ReceiveLocation></ReceiveLocations>%[3]s</ReceivePort>`, name, pipeline, strings.Join(extra, ""))
}

// sendPort writes files, unless an extra element is another transport.
func sendPort(name string, extra ...string) string {
	return fmt.Sprintf(`<SendPort Name="%s">%s%s</SendPort>`, name, strings.Join(extra, ""), transport("FILE", `C:\Out\`+name+`\%MessageID%.xml`))
}

// transport takes settings as names and values in turn.
func transport(adapter, address string, settings ...string) string {
	var data string
	for i := 0; i < len(settings); i += 2 {
		data += fmt.Sprintf(`<%s vt="8">%s</%[1]s>`, settings[i], html.EscapeString(settings[i+1]))
	}
	return fmt.Sprintf(`<PrimaryTransport><Address>%s</Address><TransportType Name="%s"/><TransportTypeData>%s</TransportTypeData></PrimaryTransport>`,
		html.EscapeString(address), adapter, html.EscapeString("<CustomProps>"+data+"</CustomProps>"))
}

// filter takes groups such as "App.Plant 0 N, App.Total 3 100", with the operators' numbers.
func filter(groups ...string) string {
	text := `<?xml version="1.0" encoding="utf-16"?><Filter>`
	for _, group := range groups {
		text += "<Group>"
		for statement := range strings.SplitSeq(group, ", ") {
			parts := strings.SplitN(statement+" ", " ", 3)
			text += fmt.Sprintf(`<Statement Property="%s" Operator="%s" Value="%s"/>`, parts[0], parts[1], html.EscapeString(strings.TrimSpace(parts[2])))
		}
		text += "</Group>"
	}
	return "<Filter>" + html.EscapeString(text+"</Filter>") + "</Filter>"
}

var fromIn = filter("BTS.ReceivePortName 0 In")

func mapped(name string) string {
	return `<Transforms><Transform FullName="` + name + `"/></Transforms>`
}

func xpath(path string) (text string) {
	for step := range strings.SplitSeq(path, "/") {
		name, isAttribute := strings.CutPrefix(step, "@")
		text += map[bool]string{false: "/", true: "/@"}[isAttribute] + "*[local-name()='" + name + "' and namespace-uri()='']"
	}
	return text
}

func xsd(namespace, info, body string) string {
	return fmt.Sprintf(`<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:b="http://schemas.microsoft.com/BizTalk/2003" targetNamespace="%s">
<xs:annotation><xs:appinfo><b:schemaInfo %s/><b:imports><b:namespace prefix="p" uri="urn:properties" location=".\Properties.xsd"/></b:imports></xs:appinfo></xs:annotation>%s</xs:schema>`,
		namespace, info, body)
}

// root takes promotions such as "Plant=Head/@plant".
func root(name, annotation, content string, promotions ...string) string {
	for _, promotion := range promotions {
		property, path, _ := strings.Cut(promotion, "=")
		annotation += fmt.Sprintf(`<b:properties><b:property name="p:%s" xpath="%s"/></b:properties>`, property, xpath(name+"/"+path))
	}
	return fmt.Sprintf(`<xs:element name="%s"><xs:annotation><xs:appinfo>%s</xs:appinfo></xs:annotation>
<xs:complexType><xs:sequence>%s</xs:sequence></xs:complexType></xs:element>`, name, annotation, content)
}

func schema(namespace, name string, promotions ...string) string {
	return xsd(namespace, "", root(name, "", "", promotions...))
}

func envelope(body, content string, promotions ...string) string {
	name, _, _ := strings.Cut(body, "/")
	return xsd("urn:envelope", `is_envelope="yes"`, root(name, `<b:recordInfo body_xpath="`+xpath(body)+`"/>`, content, promotions...))
}

var properties = xsd("urn:properties", `schema_type="property"`, `<xs:element name="Plant" type="xs:string"/><xs:element name="type" type="xs:string"/>
<xs:element name="Total" type="xs:decimal"/><xs:element name="Rush" type="xs:boolean"/><xs:element name="Due" type="xs:date"/><xs:element name="Sender"/>`)

// pipeline has one component, with settings as names and values in turn.
func pipeline(component string, settings ...string) string {
	var values string
	for i := 0; i < len(settings); i += 2 {
		values += fmt.Sprintf(`<Property Name="%s"><Value>%s</Value></Property>`, settings[i], settings[i+1])
	}
	return fmt.Sprintf(`<Document><Stages><Stage CategoryId="9d0e4105-4cce-4536-83fa-4a5040674ad6"><Components>
<Component><Name>%s</Name><Properties>%s</Properties></Component></Components></Stage></Stages></Document>`, component, values)
}

// btm copies one node.
func btm(source, target, from, to string) string {
	return fmt.Sprintf(`<mapsource><SrcTree><Reference Location="%s"/></SrcTree><TrgTree><Reference Location="%s"/></TrgTree>
<Pages><Page><Links><Link LinkFrom="%s" LinkTo="%s"/></Links></Page></Pages></mapsource>`,
		source, target, xpath("&lt;Schema>/"+from), xpath("&lt;Schema>/"+to))
}
