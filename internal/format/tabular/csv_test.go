package tabular

import (
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
)

func TestCSV_ReadsFilesAsPeopleSaveThem(t *testing.T) {
	by := csvBy("order")
	clean := docs{"7": "order,item\n7,é\n7,c\n", "8": "order,item\n8,b\n"}
	runCases(t, []readCase{
		{name: "clean", reading: by, text: "order,item\n7,é\n8,b\n7,c\n", want: clean},
		{name: "no final line end", reading: by, text: "order,item\n7,é\n8,b\n7,c", want: clean},
		{name: "byte-order mark", reading: by, text: "\ufefforder,item\n7,é\n8,b\n7,c\n", want: clean},
		{name: "UTF-16 with a mark", reading: by, text: utf16le("\ufefforder,item\n7,é\n8,b\n7,c\n"), want: clean},
		{name: "stated encoding", reading: with(by, flow.Reading{Encoding: "cp1252"}), text: "order,item\n7,\xe9\n8,b\n7,c\n", want: clean},
		{name: "a mark outranks the stated encoding", reading: with(by, flow.Reading{Encoding: "cp1252"}), text: "\ufefforder,item\n7,é\n8,b\n7,c\n", want: clean},
		{name: "empty rows", reading: by, text: "\n,\norder,item\n\n7,é\n\"\",\"\"\n8,b\n  \n7,c\n,,,\n\x1a", want: clean},
		{name: "Excel's sep line", reading: by, text: "sep=,\norder,item\n7,é\n8,b\n7,c\n", want: clean},
		{name: "repeated header", reading: by, text: "order,item\n7,é\n\ufeff\"Order\",ITEM\n8,b\n7,c\n", want: clean},
		{name: "title rows", reading: by, text: "Orders, week 3\n\norder,item\n7,é\n8,b\n7,c\n", want: clean, warning: `1 title row, from line 1 ("Orders, week 3")`},
		{name: "title repeated with the header", reading: by, text: "Week 3,\norder,item\n7,é\nWeek 3,\norder,item\n8,b\n7,c\n", want: clean, warning: "2 title rows"},
		{name: "title that is the key's name", reading: by, text: "Order,\norder,item\n7,é\n8,b\n7,c\n", want: clean, warning: "1 title row"},
		{name: "dropped rows", reading: with(by, flow.Reading{Drop: []string{"^#"}}), text: "# order,x,y\norder,item\n7,é\n# note\n8,b\n7,c\n", want: clean},

		{name: "CRLF", reading: by, text: "order,item\r\n7,a\r\n8,b", want: docs{"7": "order,item\r\n7,a\r\n", "8": "order,item\r\n8,b\r\n"}},
		{name: "CR", reading: by, text: "order,item\r7,a\r8,b", want: docs{"7": "order,item\r7,a\r", "8": "order,item\r8,b\r"}},
		{name: "semicolons with decimal commas", reading: by, text: "kg;order\n2,5;7\n", want: docs{"7": "kg;order\n2,5;7\n"}},
		{name: "tabs with an empty first field", reading: by, text: "a\torder\n\t7\n", want: docs{"7": "a\torder\n\t7\n"}},
		{name: "bars", reading: by, text: "order|a,b\n7|c,d\n", want: docs{"7": "order|a,b\n7|c,d\n"}},
		{name: "sep line with another delimiter", reading: by, text: "sep=~\r\na~order\r\nx~7\r\n", want: docs{"7": "a~order\r\nx~7\r\n"}},
		{name: "stated delimiter", reading: with(by, flow.Reading{Delimiter: ";"}), text: "order;a,order\n7;b,8\n", want: docs{"7": "order;a,order\n7;b,8\n"}},
		{name: "one column", reading: by, text: "order\n7\n", want: docs{"7": "order\n7\n"}},
		{name: "name in another case and spacing", reading: csvBy("order_no"), text: "a, \"ORDER\u00a0No\" \nx, 7 \n", want: docs{"7": "a, \"ORDER\u00a0No\" \nx, 7 \n"}},
		{name: "name with a decomposed accent", reading: csvBy("numéro"), text: "NUME\u0301RO,a\n7,x\n", want: docs{"7": "NUME\u0301RO,a\n7,x\n"}},
		{name: "exact spelling settles a tie", reading: by, text: "Order,order\n1,7\n", want: docs{"7": "Order,order\n1,7\n"}},
		{name: "column by number", reading: csvBy("#2"), text: "id,id\n1,7\n", want: docs{"7": "id,id\n1,7\n"}},
		{name: "label above the header that names the key", reading: by, text: "Order;ACME\nsku;order;kg\nx;7;1\n", want: docs{"7": "sku;order;kg\nx;7;1\n"}, warning: "1 title row"},
		{name: "value that is a column's name", reading: by, text: ",order,kind\n0,7,order\n1,kind,x\n", want: docs{"7": ",order,kind\n0,7,order\n", "kind": ",order,kind\n1,kind,x\n"}},
		{name: "quoted line breaks and quotes", reading: by, text: "a,order\n\"x\r\n\n8,\"\"y\",\"7\"\"\"\n", want: docs{`7"`: "a,order\n\"x\r\n\n8,\"\"y\",\"7\"\"\"\n"}},
		{name: "quote within a value", reading: by, text: "a,order\n5\" pipe,7\n6\" pipe,8\n", want: docs{"7": "a,order\n5\" pipe,7\n", "8": "a,order\n6\" pipe,8\n"}},
		{name: "case and leading zeros of keys count", reading: by, text: "order\n07\n7\na\nA\n", want: docs{"07": "order\n07\n", "7": "order\n7\n", "a": "order\na\n", "A": "order\nA\n"}},
		{name: "key of two columns", reading: csvBy("b", "a"), text: "a,b\nx|,y\n", want: docs{`y|x\|`: "a,b\nx|,y\n"}},
		{name: "short row", reading: by, text: "order,a,b\n7,x\n", want: docs{"7": "order,a,b\n7,x\n"}, doubt: `the row "7,x" has 2 fields, but the header has 3`},
		{name: "row of units", reading: by, text: "order,kg\n-,[kg]\n", want: docs{"-": "order,kg\n-,[kg]\n"}, doubt: `"-,[kg]" looks like a row of units`},
		{name: "key that may be a total", reading: by, text: "order,kg\nTotal,5\n", want: docs{"Total": "order,kg\nTotal,5\n"}, doubt: `"Total,5" looks like a total`},
		{name: "key that is only named like a total", reading: by, text: "order,a,b\nTotal,diesel,\n", want: docs{"Total": "order,a,b\nTotal,diesel,\n"}},
		{name: "header alone", reading: by, text: "order,item", warning: `no rows below its header, which names "order", "item"`},

		{name: "no key", reading: csvBy(), text: "a;b\n1,5;2\n3;4\n", want: docs{"#1": "a;b\n1,5;2\n", "#2": "a;b\n3;4\n"}},
		{name: "no key under a title", reading: csvBy(), text: "Stock;\n;\na;b\n1;2\n", want: docs{"#1": "a;b\n1;2\n"}, warning: "1 title row"},
		{name: "no key under labels", reading: csvBy(), text: "Site,Oslo\n\na,b,c\n1,2,3\n", want: docs{"#1": "a,b,c\n1,2,3\n"}, warning: "1 title row"},
		{name: "no key under labels and values", reading: csvBy(), text: "Site:,Oslo\nWeek:,3\na,b\n1,2\n", want: docs{"#1": "a,b\n1,2\n"}, warning: "2 title rows"},
		{name: "padded labels and values", reading: by, text: "Site,Oslo,\nWeek,3,\nUnit,kg,\norder,b,c\n1,2,3\n", want: docs{"1": "order,b,c\n1,2,3\n"}, warning: "3 title rows"},
		{name: "no key under merged cells", reading: csvBy(), text: "Order,,Item,\na,b,c,d\n1,2,3,4\n", want: docs{"#1": "a,b,c,d\n1,2,3,4\n"}, warning: "1 title row"},
		{name: "title and no header", reading: using(by, flow.Flat{Columns: []string{"order", "a", "b"}}), text: "May,,\n", want: docs{"May": "May,,\n"}, doubt: "looks like a title"},
		{name: "no key and no header", reading: csvBy(), text: "1,x\n2,y\n", want: docs{"#1": "1,x\n2,y\n"}, doubt: "set columns"},
		{name: "stated columns", reading: with(by, flow.Reading{Flat: flow.Flat{Columns: []string{"kg", "order"}}}), text: "2,5;7\n3;8\n", want: docs{"7": "2,5;7\n", "8": "3;8\n"}},
		{
			name:    "header and trailer rows with totals",
			reading: with(by, flow.Reading{Count: `^END,(\d+)`, NumberAt: `^FILE (\d+)`, Flat: flow.Flat{Header: "^FILE", Trailer: "^END"}}),
			text:    "FILE 012\norder,a\n7,x\n8,y\nEND,2,a,b",
			want:    docs{"7": "FILE 012\norder,a\n7,x\nEND,2,a,b\n", "8": "FILE 012\norder,a\n8,y\nEND,2,a,b\n"}, number: "012",
		},
	})
}

func TestCSV_RefusesWithTheCause(t *testing.T) {
	by := csvBy("order")
	runCases(t, []readCase{
		{name: "empty file", reading: by, fault: "line 1, byte 0: the file is empty"},
		{name: "only white space", reading: by, text: "\ufeff \r\n", fault: "the file is empty"},
		{name: "only empty rows", reading: with(by, flow.Reading{Delimiter: ";"}), text: ";;\n", fault: "no header row"},
		{name: "no such column", reading: by, text: "Title\nid;item\n1;2\n", fault: `line 2, byte 6: there is no column "order" among "id", "item"`},
		{name: "unknown delimiter", reading: by, text: "order~item\n1~2\n", fault: "set delimiter"},
		{name: "XML", reading: by, text: "<a>\n</a>\n", fault: "set format to xml"},
		{name: "two delimiters fit", reading: by, text: "order;a,order\n7;b,8\n", fault: "',' or by ';': set delimiter"},
		{name: "two columns of one name", reading: by, text: "Order,a,ORDER\n1,2,3\n", fault: `columns 1 and 3 are both named "order": rename one, or set key to "#1" or "#3"`},
		{name: "two rows could be the header", reading: by, text: "Order;ACME\n\nsku;order\nx;7\n", fault: "line 3, byte 12: the header could be this row or line 1"},
		{name: "key's name is only a value", reading: by, text: "id,kind\n1,refund\n2,order\n3,refund\n", fault: `line 3, byte 17: this is the first row to hold "order", but it looks like a row of the table that starts on line 1`},
		{name: "key's name is only a value among words", reading: by, text: "a,b,kind,d\nx,y,refund,z\nx,y,order,z\n", fault: "looks like a row of the table"},
		{name: "padded title and no key", reading: csvBy(), text: "Site,Oslo,\na,b,c\n1,2,3\n", fault: "could be the header or a title"},
		{name: "too many fields", reading: by, text: "order,a\n7,\"x\ny\"\n8,b,c\n", fault: "line 4, byte 16: the row has 3 fields, but the header has 2"},
		{name: "too many fields, the last empty", reading: by, text: "order,a,b\n6,x,\n7,x,y,\n", fault: "the row has 4 fields"},
		{name: "too many fields in every row", reading: csvBy(), text: "a,b\n1,2,3\n4,5,6\n", fault: "line 2"},
		{name: "cut short in a row", reading: by, text: "order,a,b\n1001,x,5\n10", fault: `line 3, byte 19: the last line, "10", is shorter`},
		{name: "empty key", reading: by, text: "a,order\nx, \n", fault: `line 2, byte 8: the row "x, " has no key`},
		{name: "note below the table", reading: by, text: "order,a\n7,x\nEnd of report\n", fault: "line 3, byte 12: the row \"End of report\" is one field"},
		{name: "sums below the table", reading: by, text: "order,a,kg\n7,x,2\nGrand Total:,,2\n,,\n", fault: `line 3, byte 17: the row "Grand Total:,,2" looks like a total`},
		{name: "ruled line", reading: by, text: "order,a\n-----,-\n7,x\n", fault: `line 2, byte 8: the row "-----,-" is a ruled line`},
		{name: "row with another delimiter", reading: by, text: "order,a\n7,x\n8;y\n", fault: "is one field"},
		{name: "quote never closed", reading: by, text: "order,a\n7,\"x\n8,y\n", fault: "line 2, byte 10: the quote that opens here is never closed"},
		{name: "quote closed by another row's", reading: with(by, flow.Reading{SetAside: true}), text: "order,a\n7,\"x\n8,\"y\"\n", fault: "line 2, byte 10: the quote that opens here is not closed: the next one, on line 3"},
		{name: "text after a closing quote", reading: by, text: "order,a\n7,\"x\"y\n", fault: "line 2, byte 13: text follows a closing quote"},
		{name: "second header in another order", reading: by, text: "order,item\n7,x\nitem,order\ny,8\n", fault: "line 3, byte 15: this row is a second header"},
		{name: "lone carriage return", reading: by, text: "order,a\n7,x\ry\n", fault: "line 2, byte 11: a carriage return stands alone"},
		{name: "not UTF-8 in a row", reading: by, text: "order,a\n7,\xe9\n", fault: "line 2, byte 10: byte 0xE9 is not valid UTF-8: set encoding"},
		{name: "not UTF-8 in the header", reading: by, text: "Title\nx\norder,\xe9\n7,x\n", fault: "line 3, byte 14: byte 0xE9"},
		{name: "UTF-16 with no mark", reading: by, text: utf16le("order,a\n"), fault: "set encoding to utf-16le"},
		{name: "offsets are the file's own", reading: by, text: utf16le("\ufefforder\n7,x\n"), fault: "line 2, byte 14:"},
		{name: "long key", reading: by, text: "order\n" + strings.Repeat("k", 513), fault: "limit of 512 bytes"},
		{name: "row after the trailer", reading: with(by, flow.Reading{Flat: flow.Flat{Trailer: "^END"}}), text: "order\n7\nEND\n8\n", fault: "line 4, byte 12: the file goes on after its trailer on line 3"},
		{name: "wrong count", reading: with(by, flow.Reading{Count: `^Rows: (\d+)`}), text: "Rows: 3\norder\n7\n", fault: "line 1, byte 0: the file's count says 3, but it holds 1 record"},
	})
}

func TestCSV_SetsBadRowsAside(t *testing.T) {
	runCases(t, []readCase{{
		name:     "and counts them in the total",
		reading:  with(csvBy("order"), flow.Reading{SetAside: true, Count: `^(\d+) rows`, Drop: []string{"rows$"}}),
		text:     "order,a\n7,x\n,y\n8,\"a\"b\n9,a,b\n7,z\n5 rows",
		want:     docs{"7": "order,a\n7,x\n7,z\n"},
		setAside: []string{",y\n", "line 3, byte 12", "8,\"a\"b\n", "line 4", "9,a,b\n", "line 5"},
	}})
}
