package sequence_test

import (
	"testing"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestAGapInTheSendersNumbersHoldsLaterFiles(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+`, number: {name: 'n(\d+)'}`)
	upload := func(n string) { e.UploadAs("orders/n"+n+".xml", enginetest.Records("file"+n+"-")) }
	upload("1")
	upload("3")
	upload("5")
	e.ExpectArrivals("erp", "file1-1")

	upload("2")
	e.ExpectArrivals("erp", "file1-1 file2-1 file3-1")

	enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), "orders:4", enginetest.OnCall))
	e.Drain()
	e.ExpectArrivals("erp", "file1-1 file2-1 file3-1 file5-1")
}
