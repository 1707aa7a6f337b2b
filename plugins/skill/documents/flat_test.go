package main

// flat is an OpenDocument file in one piece of XML.
func flat(kind, styles, body string) string {
	return `<?xml version="1.0" encoding="UTF-8"?><office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0" xmlns:number="urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0"
 xmlns:presentation="urn:oasis:names:tc:opendocument:xmlns:presentation:1.0" xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2"
 xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3"
 office:mimetype="application/vnd.oasis.opendocument.` + kind + `">` + styles +
		"<office:body><office:" + kind + ">" + body + "</office:" + kind + "></office:body></office:document>"
}

func flatText(changes, changed string) string {
	return flat("text", `<office:styles>
<style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph" style:default-outline-level="1"><style:text-properties fo:font-size="22pt"/></style:style>
</office:styles><office:automatic-styles>
<style:style style:name="rtl" style:family="paragraph"><style:paragraph-properties style:writing-mode="rl-tb"/></style:style>
<text:list-style style:name="steps">
 <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="." text:start-value="4"/>
 <text:list-level-style-number text:level="2" style:num-format="a" style:num-suffix=")"/>
</text:list-style></office:automatic-styles>`, changes+`
<text:h text:style-name="Heading_20_1" text:outline-level="1">Field report</text:h>
<text:p>See <text:a xlink:type="simple" xlink:href="https://example.com/reef">the survey</text:a> for more<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body><text:p>Counted in May.</text:p></text:note-body></text:note></text:p>
<text:list text:style-name="steps">
 <text:list-item><text:p>Dive</text:p><text:list><text:list-item><text:p>Look</text:p></text:list-item><text:list-item><text:p>Count</text:p></text:list-item></text:list></text:list-item>
 <text:list-item><text:p>Surface</text:p></text:list-item>
</text:list>
<table:table><table:table-column table:number-columns-repeated="3"/>
 <table:table-row><table:table-cell><text:p>Fish</text:p></table:table-cell><table:table-cell><text:p>Depth</text:p></table:table-cell><table:table-cell><text:p>Seen</text:p></table:table-cell></table:table-row>
 <table:table-row><table:table-cell><text:p>Wrasse</text:p></table:table-cell><table:table-cell/><table:table-cell><text:p>12</text:p></table:table-cell></table:table-row>
</table:table>
<text:p>珊瑚礁の調査。</text:p>
<text:p text:style-name="rtl">שלום עולם, זה מבחן 123 עם Hello World בפנים (סוגריים).</text:p>
<text:p text:style-name="rtl">السلام عليكم، لا بأس</text:p>`+changed+`
<text:p>Anchor<draw:frame text:anchor-type="paragraph" svg:y="2cm" svg:width="6cm" svg:height="1cm"><draw:text-box><text:p>Boxed words</text:p></draw:text-box></draw:frame></text:p>`)
}

func flatTextWithChanges() string {
	const who = `<office:change-info><dc:creator>ann</dc:creator><dc:date>2026-01-01T00:00:00</dc:date></office:change-info>`
	return flatText(`<text:tracked-changes>
<text:changed-region text:id="cut"><text:deletion>`+who+`<text:p>murky</text:p></text:deletion></text:changed-region>
<text:changed-region text:id="new"><text:insertion>`+who+`</text:insertion></text:changed-region></text:tracked-changes>`,
		`<text:p>The water was <text:change text:change-id="cut"/><text:change-start text:change-id="new"/>clear<text:change-end text:change-id="new"/>.`+
			`<office:annotation><dc:creator>ann</dc:creator><text:p>Sure?</text:p></office:annotation></text:p>`)
}

func flatSlides() string {
	box := func(class, top, content string) string {
		return `<draw:frame ` + class + ` svg:x="2cm" svg:y="` + top + `" svg:width="20cm" svg:height="2cm"><draw:text-box>` + content + `</draw:text-box></draw:frame>`
	}
	return flat("presentation", `<office:automatic-styles><text:list-style style:name="steps">
<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/></text:list-style></office:automatic-styles>`,
		`<draw:page>`+box("", "12cm", `<text:p>Lower <text:a xlink:href="https://example.com/reef">link</text:a></text:p>`)+
			box("", "6cm", `<text:list text:style-name="steps"><text:list-item><text:p>Dive</text:p></text:list-item><text:list-item><text:p>Count</text:p></text:list-item></text:list>`)+
			box("", "1cm", `<text:p>Upper 珊瑚</text:p>`)+
			`<presentation:notes>`+box(`presentation:class="notes"`, "14cm", `<text:p>Speak slowly.</text:p>`)+`</presentation:notes></draw:page>`+
			`<draw:page>`+box("", "1cm", `<text:p>Closing</text:p>`)+`</draw:page>`)
}

func flatSheets() string {
	return flat("spreadsheet", `<office:automatic-styles>
<number:date-style style:name="day"><number:day number:style="long"/><number:text>.</number:text><number:month number:style="long"/><number:text>.</number:text><number:year number:style="long"/></number:date-style>
<number:percentage-style style:name="part"><number:number number:decimal-places="1" number:min-decimal-places="1" number:min-integer-digits="1"/><number:text>%</number:text></number:percentage-style>
<number:number-style style:name="money"><number:number number:decimal-places="2" number:min-decimal-places="2" number:min-integer-digits="1" number:grouping="true"/></number:number-style>
<style:style style:name="date" style:family="table-cell" style:data-style-name="day"/>
<style:style style:name="share" style:family="table-cell" style:data-style-name="part"/>
<style:style style:name="price" style:family="table-cell" style:data-style-name="money"/>
</office:automatic-styles>`, `<table:table table:name="Costs"><table:table-column table:number-columns-repeated="4"/><table:table-row>
<table:table-cell office:value-type="string"><text:p>007</text:p></table:table-cell>
<table:table-cell table:style-name="date" office:value-type="date" office:date-value="2026-03-31"/>
<table:table-cell table:style-name="share" office:value-type="percentage" office:value="0.256"/>
<table:table-cell table:style-name="price" office:value-type="float" office:value="1234.5"/>
</table:table-row><table:table-row><table:table-cell/></table:table-row><table:table-row>
<table:table-cell office:value-type="string"><office:annotation><text:p>Checked</text:p></office:annotation><text:p>珊瑚</text:p></table:table-cell>
<table:table-cell table:formula="of:=1/0"/><table:table-cell table:formula="of:=[.C1]*1000"/><table:table-cell table:style-name="price" table:formula="of:=[.D1]*2"/>
</table:table-row></table:table>
<table:table table:name="Sum up"><table:table-row><table:table-cell table:formula="of:=[Costs.D3]+1"/></table:table-row></table:table>`)
}
