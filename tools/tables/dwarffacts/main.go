// Dwarffacts prints, as JSON, the types, constants, variables and symbols of a Go binary that has DWARF.
package main

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/json"
	"log"
	"os"
	"reflect"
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

func (all *facts) addDWARF(file *elf.File) {
	word := int64(8)
	if file.Class == elf.ELFCLASS32 {
		word = 4
	}
	nodes := readTree(must(file.DWARF()))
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

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: dwarffacts BINARY")
	}
	file := must(elf.Open(os.Args[1]))
	all := facts{map[string]goType{}, map[string]int64{}, map[string]string{}, map[string][2]uint64{}, map[string][2]uint64{}}
	all.addDWARF(file)
	for _, symbol := range must(file.Symbols()) {
		kind := all.Symbols
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			kind = all.Functions
		}
		kind[symbol.Name] = [2]uint64{symbol.Value, symbol.Size}
	}
	if err := json.NewEncoder(os.Stdout).Encode(all); err != nil {
		log.Fatal(err)
	}
}
