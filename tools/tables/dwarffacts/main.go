// Dwarffacts prints, as JSON, the types, constants, variables and symbols of a Go binary that has DWARF.
package main

import (
	"debug/dwarf"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"encoding/json"
	"log"
	"os"
	"reflect"
	"regexp"
	"sort"
)

// The attributes that Go adds to DWARF.
const (
	attrKind       dwarf.Attr = 0x2900
	attrKey        dwarf.Attr = 0x2901
	attrElem       dwarf.Attr = 0x2902
	attrEmbedded   dwarf.Attr = 0x2903
	attrDescriptor dwarf.Attr = 0x2904
)

type field struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Offset   int64  `json:"offset"`
	Embedded bool   `json:"embedded"`
}

type goType struct {
	Kind      reflect.Kind `json:"kind"`
	Size      int64        `json:"size"`
	Elem      string       `json:"elem"`
	Key       string       `json:"key"`
	Length    int64        `json:"length"`
	Methods   bool         `json:"methods"`
	Fields    []field      `json:"fields"`
	Described bool         `json:"described"`
}

type facts struct {
	Types     map[string]goType    `json:"types"`
	Constants map[string]int64     `json:"constants"`
	Variables map[string]string    `json:"variables"`
	Symbols   map[string][2]uint64 `json:"symbols"`
	Functions map[string][2]uint64 `json:"functions"`
}

type node struct {
	*dwarf.Entry
	children []*dwarf.Entry
}

type tree map[dwarf.Offset]*node

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func name(entry *dwarf.Entry) string {
	text, _ := entry.Val(dwarf.AttrName).(string)
	return text
}

func number(entry *dwarf.Entry, attr dwarf.Attr) int64 {
	value, _ := entry.Val(attr).(int64)
	return value
}

// readTree keeps the children of each unit, and their children.
func readTree(data *dwarf.Data) tree {
	nodes := tree{}
	reader := data.Reader()
	for entry := must(reader.Next()); entry != nil; entry = must(reader.Next()) {
		if entry.Tag == dwarf.TagSubprogram {
			reader.SkipChildren()
		} else if entry.Tag != 0 && entry.Tag != dwarf.TagCompileUnit {
			parent := &node{Entry: entry}
			nodes[entry.Offset] = parent
			for entry.Children {
				child := must(reader.Next())
				if child.Tag == 0 {
					break
				}
				parent.children = append(parent.children, child)
			}
		}
	}
	return nodes
}

func (nodes tree) target(entry *dwarf.Entry, attr dwarf.Attr) string {
	if offset, ok := entry.Val(attr).(dwarf.Offset); ok && nodes[offset] != nil {
		return name(nodes[offset].Entry)
	}
	return ""
}

func (nodes tree) describe(n *node, word int64) goType {
	t := goType{
		Kind: reflect.Kind(number(n.Entry, attrKind)),
		Size: number(n.Entry, dwarf.AttrByteSize),
		Elem: nodes.target(n.Entry, attrElem),
		Key:  nodes.target(n.Entry, attrKey),
	}
	descriptor, _ := n.Val(attrDescriptor).(uint64)
	t.Described = descriptor != 0
	referred := nodes.target(n.Entry, dwarf.AttrType)
	switch {
	case n.Tag == dwarf.TagPointerType && referred == "":
		t.Kind, t.Size = reflect.UnsafePointer, word
	case n.Tag == dwarf.TagPointerType:
		t.Kind, t.Size, t.Elem = reflect.Pointer, word, referred
	case t.Kind == reflect.Map || t.Kind == reflect.Chan || t.Kind == reflect.Func:
		t.Size = word
	case t.Kind == reflect.Interface:
		t.Size, t.Methods = 2*word, referred == "runtime.iface"
	case t.Kind == reflect.Array:
		t.Elem, t.Length = referred, number(n.children[0], dwarf.AttrCount)
	case t.Kind == reflect.Struct:
		for _, member := range n.children {
			embedded, _ := member.Val(attrEmbedded).(bool)
			offset := number(member, dwarf.AttrDataMemberLoc)
			t.Fields = append(t.Fields, field{name(member), nodes.target(member, dwarf.AttrType), offset, embedded})
		}
	}
	return t
}

func (all *facts) addDWARF(data *dwarf.Data) {
	units := data.Reader()
	must(units.Next())
	word := int64(units.AddressSize())
	nodes := readTree(data)
	for _, n := range nodes {
		switch n.Tag {
		case dwarf.TagConstant:
			all.Constants[name(n.Entry)] = number(n.Entry, dwarf.AttrConstValue)
		case dwarf.TagVariable:
			all.Variables[name(n.Entry)] = nodes.target(n.Entry, dwarf.AttrType)
		default:
			// A plain typedef has no kind: it only repeats the name of what it refers to.
			if t := nodes.describe(n, word); t.Kind != reflect.Invalid {
				all.Types[name(n.Entry)] = t
			}
		}
	}
}

func (all *facts) addELF(file *elf.File) {
	all.addDWARF(must(file.DWARF()))
	for _, symbol := range must(file.Symbols()) {
		kind := all.Symbols
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			kind = all.Functions
		}
		kind[symbol.Name] = [2]uint64{symbol.Value, symbol.Size}
	}
}

// addPE takes each symbol to reach up to the next, since COFF records no sizes.
func (all *facts) addPE(file *pe.File) {
	all.addDWARF(must(file.DWARF()))
	var base uint64
	switch header := file.OptionalHeader.(type) {
	case *pe.OptionalHeader32:
		base = uint64(header.ImageBase)
	case *pe.OptionalHeader64:
		base = header.ImageBase
	}
	for number, section := range file.Sections {
		var symbols []*pe.Symbol
		for _, symbol := range file.Symbols {
			if int(symbol.SectionNumber) == number+1 {
				symbols = append(symbols, symbol)
			}
		}
		sort.SliceStable(symbols, func(i, j int) bool { return symbols[i].Value > symbols[j].Value })
		kind := all.Symbols
		if section.Characteristics&pe.IMAGE_SCN_CNT_CODE != 0 {
			kind = all.Functions
		}
		start, end := section.VirtualSize, section.VirtualSize
		for _, symbol := range symbols {
			if symbol.Value < start {
				start, end = symbol.Value, start
			}
			size := uint64(end - start)
			if name, known := all.Variables[symbol.Name]; known {
				size = min(size, uint64(all.Types[name].Size))
			} else if sectionBound.MatchString(symbol.Name) {
				size = 0
			}
			kind[symbol.Name] = [2]uint64{base + uint64(section.VirtualAddress+symbol.Value), size}
		}
	}
}

var sectionBound = regexp.MustCompile(`^runtime\.e?(noptr)?(data|bss)$|^runtime\.(end|e?covctrs)$`)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: dwarffacts BINARY")
	}
	all := facts{map[string]goType{}, map[string]int64{}, map[string]string{}, map[string][2]uint64{}, map[string][2]uint64{}}
	if file, err := elf.Open(os.Args[1]); err == nil {
		all.addELF(file)
	} else if file, err := macho.Open(os.Args[1]); err == nil {
		all.addDWARF(must(file.DWARF()))
	} else {
		all.addPE(must(pe.Open(os.Args[1])))
	}
	if err := json.NewEncoder(os.Stdout).Encode(all); err != nil {
		log.Fatal(err)
	}
}
