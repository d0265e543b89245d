package golang

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"crosscheck/internal/git/gittest"
)

// BenchmarkReview analyses both sides of a change to a generated operator, each in three configurations.
func BenchmarkReview(b *testing.B) {
	for _, lines := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			files := generatedOperator(lines)
			tree := gittest.Tree(b, files)
			var live uint64
			for b.Loop() {
				var sides [2]*Program
				for i := range sides {
					var err error
					if sides[i], err = Load(b.Context(), tree, "cmd"); err != nil {
						b.Fatal(err)
					}
					for _, words := range [][]string{nil, {"--leader-elect"}, {"WATCH_NAMESPACE=team"}} {
						if calls := behave(b, sides[i], words...).Calls; len(calls) < lines/100 {
							b.Fatalf("only %d calls were found", len(calls))
						}
					}
				}
				var stats runtime.MemStats
				runtime.ReadMemStats(&stats)
				live = max(live, stats.Sys)
			}
			b.ReportMetric(float64(live)/(1<<20), "peak-MB")
		})
	}
}

func TestEveryControllerOfALargeOperatorIsFollowed(t *testing.T) {
	files := generatedOperator(30_000)
	want := 0
	for _, text := range files {
		want += strings.Count(text, "Status().Update(")
	}
	got := 0
	for _, call := range behave(t, load(t, files, "cmd")).Calls {
		if strings.HasSuffix(call.Resource, "/status") {
			got++
		}
	}
	if got != want || want == 0 {
		t.Errorf("%d status updates were found, want %d", got, want)
	}
}
