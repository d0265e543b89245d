// Package worker is the child process that renders charts and kustomizations. Only programs and
// tests that start one import it, which keeps Helm and kustomize out of every other package.
package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"

	"crosscheck/internal/kube/render/helm"
	"crosscheck/internal/kube/render/kustomize"
	"crosscheck/internal/kube/render/wire"
)

// ServeIfChild serves the parent and exits if this process was started as a render child, and
// otherwise returns. Call it first in main, and in the TestMain of tests that render.
func ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != wire.ChildFlag {
		return
	}
	responses := os.Stdout
	// The libraries print warnings, which must not get into the stream.
	os.Stdout = os.Stderr
	log.SetOutput(io.Discard)
	cutNetwork()
	if err := serve(os.Stdin, responses); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

var errOffline = errors.New("rendering has no network")

// cutNetwork is the second line of defence: the parent sends nothing that names a remote file.
// The environment is empty, so there is no PATH to find git or a plugin on either.
func cutNetwork() {
	refuse := func(context.Context, string, string) (net.Conn, error) { return nil, errOffline }
	http.DefaultTransport = &http.Transport{DialContext: refuse}
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: refuse}
}

// keptCharts is enough for both sides of a change, and for a trace that comes a little later.
const keptCharts = 4

type server struct {
	encoder *gob.Encoder
	output  *bufio.Writer
	charts  []loadedChart
}

type loadedChart struct {
	key string
	*helm.Chart
}

func serve(requests io.Reader, responses io.Writer) error {
	decoder := gob.NewDecoder(bufio.NewReader(requests))
	s := &server{output: bufio.NewWriterSize(responses, 1<<16)}
	s.encoder = gob.NewEncoder(s.output)
	for {
		var request wire.Request
		if err := decoder.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		watch := startWatch(request.Limits)
		s.answer(&request, watch)
		watch.stop()
		s.send(nil, request.Limits)
	}
}

func (s *server) answer(request *wire.Request, watch *watch) {
	emit := func(output *wire.Output) { s.send(output, request.Limits) }
	if request.Overlay != nil {
		emit(kustomize.Build(request.Overlay))
		return
	}
	chart := s.load(request.Chart)
	for _, configuration := range request.Configurations {
		if request.Trace != "" {
			emit(chart.Trace(configuration, request.Trace))
		} else {
			emit(chart.Render(configuration))
		}
	}
	if request.Explore != nil {
		chart.Explore(request.Explore, watch.hasTimeToSpare, emit)
	}
}

func (s *server) load(spec *wire.Chart) *helm.Chart {
	if i := slices.IndexFunc(s.charts, func(chart loadedChart) bool { return chart.key == spec.Key }); i >= 0 {
		return s.charts[i].Chart
	}
	chart := helm.Load(spec)
	if len(s.charts) == keptCharts {
		s.charts[0].Close()
		s.charts = slices.Delete(s.charts, 0, 1)
	}
	s.charts = append(s.charts, loadedChart{spec.Key, chart})
	return chart
}

func (s *server) send(output *wire.Output, limits wire.Limits) {
	if output != nil {
		size := 0
		for _, file := range output.Files {
			size += len(file.Text)
		}
		if size > limits.Output {
			os.Exit(wire.ExitOutput)
		}
	}
	if s.encoder.Encode(wire.Response{Output: output}) != nil || s.output.Flush() != nil {
		// The parent is gone.
		os.Exit(1)
	}
}
