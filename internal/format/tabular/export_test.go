package tabular

// The helpers of the test that reads a standard file as a survey proposes.
var (
	Restated = restated
	Source   = source
)
