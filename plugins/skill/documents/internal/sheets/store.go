package sheets

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// names are those of functions, with a space at each end.
type names string

func (n names) has(function string) bool { return strings.Contains(string(n), " "+function+" ") }

const (
	// A file gives functions from after 2007 with a prefix, as MS-XLSX lists them. They are these, and those with a dot that aren't dottedOlder.
	newer names = " ACOT ACOTH AGGREGATE ARABIC ARRAYTOTEXT BASE BITAND BITLSHIFT BITOR BITRSHIFT BITXOR COMBINA CONCAT COT COTH CSC CSCH " +
		"DAYS DECIMAL FILTERXML FORMULATEXT GAMMA GAUSS IFNA IFS IMAGE IMCOSH IMCOT IMCSC IMCSCH IMSEC IMSECH IMSINH IMTAN ISFORMULA " +
		"ISOWEEKNUM MAXIFS MINIFS NUMBERVALUE PDURATION PERCENTOF PERMUTATIONA PHI REGEXEXTRACT REGEXREPLACE REGEXTEST RRI SEC SECH SHEET SHEETS " +
		"SWITCH TEXTAFTER TEXTBEFORE TEXTJOIN UNICHAR UNICODE VALUETOTEXT WEBSERVICE XLOOKUP XMATCH XOR" + newerLists
	dottedOlder names = " ECMA.CEILING ERROR.TYPE ISO.CEILING NETWORKDAYS.INTL WORKDAY.INTL "
	newerLists  names = " CHOOSECOLS CHOOSEROWS DROP EXPAND FILTER HSTACK MUNIT RANDARRAY SEQUENCE SORT SORTBY TAKE TEXTSPLIT TOCOL TOROW " +
		"TRIMRANGE UNIQUE VSTACK WRAPCOLS WRAPROWS "
	// lists give several values.
	lists = newerLists + "FREQUENCY MINVERSE MMULT TRANSPOSE "
	// naming functions have parameters of their own, which a file gives in another form.
	naming names = " BYCOL BYROW GROUPBY LAMBDA LET MAKEARRAY MAP PIVOTBY REDUCE SCAN "
	// ofRanges are common functions that take a range as it is.
	//nolint:misspell // A function's name.
	ofRanges names = " AVERAGE AVERAGEIF AVERAGEIFS CONCAT COUNT COUNTA COUNTBLANK COUNTIF COUNTIFS HLOOKUP INDEX LARGE MATCH MAX MAXIFS MEDIAN " +
		"MIN MINIFS PRODUCT RANK SMALL STDEV SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT TEXTJOIN VLOOKUP XLOOKUP "
)

var errSpills = errors.New("the formula gives several values, and can fill only one cell; write one for each cell")

// formulaCell refuses the slips that would have the whole file called damaged.
func formulaCell(formula string, at place) (*cell, error) {
	const longest = 8192
	formula = strings.TrimPrefix(strings.TrimSpace(formula), "=")
	bare := operands().ReplaceAllString(formula, "$3")
	if formula == "" || len(formula) > longest || strings.Count(bare, "(") != strings.Count(bare, ")") || strings.Contains(bare, `"`) {
		return nil, errors.New("the formula is empty or too long, or a bracket or a quote in it isn't closed")
	} else if strings.Contains(bare, ";") && !strings.Contains(bare, "{") {
		return nil, errors.New("a formula's arguments are parted by commas")
	}
	array, err := needsArray(formula)
	tag := "<f" + ooxml.If(array, ` t="array" ref="`+at.String()+`"`) + ">"
	return &cell{content: tag + ooxml.Escape(rewriteWords(formula, prefixed)) + "</f>", formula: true, width: 10}, err
}

func prefixed(word string, isFunction bool) string {
	switch name := strings.ToUpper(word); {
	case !isFunction || name[0] == '_':
	case name == "FILTER", name == "SORT":
		return "_xlfn._xlws." + name
	case newer.has(name), strings.Contains(name, ".") && !dottedOlder.has(name):
		return "_xlfn." + name
	}
	return word
}

// needsArray tells a formula that works on each cell of a range, as SUM(A1:A3*B1:B3) does. Stored plainly, it would take just one.
func needsArray(formula string) (array bool, err error) {
	var open []string // The functions around a place, and "" for plain brackets.
	done := 0
	for _, at := range operands().FindAllStringSubmatchIndex(formula, -1) {
		open, done = follow(open, formula[done:at[0]]), at[1]
		if at[4] < 0 {
			continue
		}
		word, isFunction := strings.ToUpper(formula[at[4]:at[5]]), at[7] > at[6]
		a, isArea := areaOf(word)
		isRange := !isFunction && isArea && a.from != a.to
		switch {
		case isFunction && naming.has(word):
			return false, fmt.Errorf("%s can't be written; put its steps in cells of their own", word)
		case !isRange && (!isFunction || !lists.has(word)):
		case !slices.ContainsFunc(open, func(name string) bool { return name != "" }):
			return false, errSpills
		case isFunction || !ofRanges.has(open[len(open)-1]) || !isArgument(formula[:at[0]], formula[at[1]:]):
			array = true
		}
		if isFunction {
			open = append(open, word)
		}
	}
	return array, nil
}

// follow opens and closes the brackets that lie between two operands.
func follow(open []string, between string) []string {
	for _, c := range between {
		if c == '(' {
			open = append(open, "")
		} else if c == ')' && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	return open
}

func isArgument(before, after string) bool {
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	return strings.TrimRight(before, "(,") != before && strings.TrimLeft(after, ",)") != after
}
