package record

import "io"

// Written is a source whose text is written anew for each reader, so that none of it is held.
func Written(text func(io.Writer) error) Source {
	return Source{Open: func(offset int64) (io.ReadCloser, error) {
		r, w := io.Pipe()
		p := pipe{r, make(chan struct{})}
		go func() {
			defer close(p.done)
			w.CloseWithError(text(w))
		}()
		if _, err := io.CopyN(io.Discard, r, offset); err != nil {
			_ = p.Close()
			return nil, err
		}
		return p, nil
	}}
}

// pipe waits for its writer when it is closed, so that no request outlives it.
type pipe struct {
	*io.PipeReader
	done chan struct{}
}

func (p pipe) Close() error {
	err := p.PipeReader.Close()
	<-p.done
	return err
}
