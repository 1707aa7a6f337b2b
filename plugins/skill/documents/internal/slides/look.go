package slides

import (
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// The layouts.
const (
	cover = iota + 1
	titleAndContent
	titleOnly
)

const (
	slideMaster = "slideMasters/slideMaster1.xml"
	notesMaster = "notesMasters/notesMaster1.xml"
	drawing     = `xmlns:a="` + ooxml.Schemas + `drawingml/2006/main"`
	colorMap    = `<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4" accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>`
	// masterID is the least that a master or a layout may have.
	masterID int64 = 1 << 31
)

func layoutName(layout int) string { return fmt.Sprintf("slideLayouts/slideLayout%d.xml", layout) }

func root(name, attributes, content string) string {
	return fmt.Sprintf(`<p:%s %s xmlns:r="%s" xmlns:p="%spresentationml/2006/main"%s>%s</p:%[1]s>`, name, drawing, ooxml.RelationTypes, ooxml.Schemas, attributes, content)
}

func box(x, y, width, height float64) string {
	return fmt.Sprintf(`<a:off x="%.0f" y="%.0f"/><a:ext cx="%.0f" cy="%.0f"/>`, x*ooxml.Point, y*ooxml.Point, width*ooxml.Point, height*ooxml.Point)
}

func rectangle(place string) string {
	return ooxml.If(place != "", "<a:xfrm>"+place+`</a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>`)
}

func fill(color string) string {
	return `<a:solidFill><a:schemeClr val="` + color + `"/></a:solidFill>`
}

func (w *writer) name(kind string) string {
	return fmt.Sprintf(`id="%d" name="%s %[1]d"`, len(w.shapes)+2, kind)
}

// shape adds a placeholder with those attributes, or else a text box.
func (w *writer) shape(role, place, background, paragraphs string) {
	frame := "<a:bodyPr/>"
	if role == "" {
		frame = `<a:bodyPr wrap="square"` + ooxml.If(background == "", noInsets) + ooxml.If(background != "", ` anchor="ctr"`) + "/>"
	}
	w.framed(role, rectangle(place)+background, frame+paragraphs)
}

const noInsets = ` lIns="0" tIns="0" rIns="0" bIns="0"`

func (w *writer) framed(role, properties, text string) {
	w.shapes = append(w.shapes, fmt.Sprintf(`<p:sp><p:nvSpPr><p:cNvPr %s/><p:cNvSpPr%s/><p:nvPr>%s</p:nvPr></p:nvSpPr><p:spPr>%s</p:spPr><p:txBody>%s</p:txBody></p:sp>`,
		w.name("Text"), ooxml.If(role == "", ` txBox="1"`), ooxml.If(role != "", "<p:ph "+role+"/>"), properties, text))
}

// slot adds a placeholder to a template, with the style of its first level.
func (w *writer) slot(role, place, anchor, style string) {
	w.framed(role, rectangle(place), `<a:bodyPr`+noInsets+` anchor="`+anchor+`"><a:normAutofit/></a:bodyPr><a:lstStyle>`+style+"</a:lstStyle><a:p/>")
}

func (w *writer) tree(name string) string {
	return "<p:cSld" + ooxml.If(name != "", ` name="`+name+`"`) + `><p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>` +
		strings.Join(w.shapes, "") + "</p:spTree></p:cSld>"
}

// addTemplates adds the masters with their layouts and themes, and gives the presentation's lists of them.
func addTemplates(b *ooxml.Builder) string {
	var master, front, content, bare, notes writer
	for _, w := range []*writer{&master, &content, &bare} {
		if w.slot(`type="title"`, box(margin, 28, bodyWidth, 72), "ctr", ""); w != &bare {
			w.slot(ooxml.If(w == &master, `type="body" `)+`idx="1"`, box(margin, bodyTop, bodyWidth, bodyHeight), "t", "")
		}
	}
	front.slot(`type="ctrTitle"`, box(margin, 130, bodyWidth, 150), "b", `<a:lvl1pPr algn="ctr"><a:defRPr sz="4400"/></a:lvl1pPr>`)
	front.slot(`type="subTitle" idx="1"`, box(margin, 300, bodyWidth, 150), "t", `<a:lvl1pPr marL="0" indent="0" algn="ctr"><a:buNone/></a:lvl1pPr>`)
	notes.slot(`type="body" idx="1"`, box(54, 54, 432, 612), "t", "")

	var layouts strings.Builder
	for i, layout := range []string{
		root("sldLayout", ` type="title"`, front.tree("Title Slide")),
		root("sldLayout", ` type="obj"`, content.tree("Title and Content")),
		root("sldLayout", ` type="titleOnly"`, bare.tree("Title Only")),
	} {
		name := layoutName(cover + i)
		b.Add("ppt/"+name, "presentationml.slideLayout", layout)
		b.Relate("ppt/"+name, "slideMaster", "../"+slideMaster)
		fmt.Fprintf(&layouts, `<p:sldLayoutId id="%d" r:id="%s"/>`, masterID+int64(i)+1, b.Relate("ppt/"+slideMaster, "slideLayout", "../"+name))
	}
	b.Add("ppt/"+slideMaster, "presentationml.slideMaster", root("sldMaster", "", master.tree("")+colorMap+"<p:sldLayoutIdLst>"+layouts.String()+"</p:sldLayoutIdLst>"+textStyles()))
	b.Add("ppt/"+notesMaster, "presentationml.notesMaster", root("notesMaster", "", notes.tree("")+colorMap))
	for i, part := range []string{slideMaster, notesMaster} {
		name := fmt.Sprintf("theme/theme%d.xml", i+1)
		b.Add("ppt/"+name, "theme", theme())
		b.Relate("ppt/"+part, "theme", "../"+name)
	}
	b.Relate(mainPart, "theme", "theme/theme1.xml")
	return fmt.Sprintf(`<p:sldMasterIdLst><p:sldMasterId id="%d" r:id="%s"/></p:sldMasterIdLst><p:notesMasterIdLst><p:notesMasterId r:id="%s"/></p:notesMasterIdLst>`,
		masterID, b.Relate(mainPart, "slideMaster", slideMaster), b.Relate(mainPart, "notesMaster", notesMaster))
}

func textStyles() string {
	var levels strings.Builder
	for level := 1; level <= flow.MaxDepth; level++ {
		fmt.Fprintf(&levels, `<a:lvl%dpPr marL="%d" indent="%d"><a:buFont typeface="Arial"/><a:buChar char="•"/><a:defRPr sz="2400">%s<a:latin typeface="+mn-lt"/></a:defRPr></a:lvl%[1]dpPr>`,
			level, level*indent*ooxml.Point, -indent*ooxml.Point, fill("tx1"))
	}
	return `<p:txStyles><p:titleStyle><a:lvl1pPr algn="l"><a:defRPr sz="3200" b="1">` + fill("tx2") + `<a:latin typeface="+mj-lt"/></a:defRPr></a:lvl1pPr></p:titleStyle>` +
		"<p:bodyStyle>" + levels.String() + "</p:bodyStyle></p:txStyles>"
}

func theme() string {
	const font = `<a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/>`
	var colors strings.Builder
	for pair := range strings.FieldsSeq("dk1=222222 lt1=FFFFFF dk2=1F3A5F lt2=E8EDF3 accent1=2F6DB5 accent2=E07B39 accent3=3E9B6B accent4=C9A227 accent5=7D5BA6 accent6=C04F5A hlink=0B57D0 folHlink=7D5BA6") {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&colors, `<a:%s><a:srgbClr val="%s"/></a:%[1]s>`, name, value)
	}
	three := func(list, style string) string {
		return "<a:" + list + ">" + strings.Repeat(style, 3) + "</a:" + list + ">"
	}
	return `<a:theme ` + drawing + ` name="Reef"><a:themeElements><a:clrScheme name="Reef">` + colors.String() + `</a:clrScheme>` +
		`<a:fontScheme name="Reef"><a:majorFont>` + font + `</a:majorFont><a:minorFont>` + font + `</a:minorFont></a:fontScheme><a:fmtScheme name="Reef">` +
		three("fillStyleLst", fill("phClr")) + three("lnStyleLst", `<a:ln w="9525">`+fill("phClr")+"</a:ln>") +
		three("effectStyleLst", "<a:effectStyle><a:effectLst/></a:effectStyle>") + three("bgFillStyleLst", fill("phClr")) + "</a:fmtScheme></a:themeElements></a:theme>"
}
