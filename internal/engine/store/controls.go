package store

import "github.com/debatch/debatch/internal/engine/state"

// ControlCounter is the store's one counter of control numbers. It never expires.
var ControlCounter = List[state.ControlCounter]{"control-counter"}.At(only)
