package dockerfile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const sample = `# syntax=docker/dockerfile:1
ARG BASE=scratch
from --platform=$BUILDPLATFORM golang AS Build
RUN go build \
    # why
    -o /app .
RUN echo $((1<<shift))
FROM ${BASE}
COPY --from=build <<-"END" /run.sh
	FROM inside
	END
CMD ["--flag", "a b"]
ENTRYPOINT [not json]
`

func TestParse(t *testing.T) {
	want := &File{
		Args: []Instruction{{Name: "ARG", Line: 2, Text: "BASE=scratch"}},
		Stages: []Stage{
			{Base: "golang", Name: "build", Line: 3, Instructions: []Instruction{
				{Name: "RUN", Line: 4, Text: "go build     -o /app ."},
				{Name: "RUN", Line: 7, Text: "echo $((1<<shift))"},
			}},
			{Base: "${BASE}", Line: 8, Instructions: []Instruction{
				{Name: "COPY", Line: 9, Flags: map[string]string{"from": "build"}, Text: `<<-"END" /run.sh`, Documents: []Document{{"END", 10, "FROM inside\n"}}},
				{Name: "CMD", Line: 12, Text: `["--flag", "a b"]`, Exec: []string{"--flag", "a b"}},
				{Name: "ENTRYPOINT", Line: 13, Text: "[not json]"},
			}},
		},
	}
	for _, text := range []string{sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		if diff := cmp.Diff(want, Parse(text), cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestParseObeysTheEscapeDirective(t *testing.T) {
	got := Parse("# escape=`\nFROM a\nWORKDIR C:\\\nRUN b `\nc\n").Stages[0].Instructions
	if len(got) != 2 || got[0].Text != `C:\` || got[1].Text != "b c" {
		t.Errorf("got %+v", got)
	}
}

func variables(name string) (string, bool) {
	value, isSet := map[string]string{"A": "a", "EMPTY": ""}[name]
	return value, isSet
}

func TestPairs(t *testing.T) {
	for line, want := range map[string][]Pair{
		`ENV X="$A b" Y='$A' Z=\$A`:                      {{"X", "a b", true}, {"Y", "$A", true}, {"Z", "$A", true}},
		`ENV X two ${A}s`:                                {{"X", "two as", true}},
		`ARG X Y=${EMPTY:-${A}} Z=${EMPTY-b}${A:+c}${B}`: {{"X", "", false}, {"Y", "a", true}, {"Z", "c", true}},
	} {
		if diff := cmp.Diff(want, parseInstruction(line, 1).Pairs(variables)); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("FROM a\nONBUILD ENV A=\"${B:-c}\" \\\n")
	f.Fuzz(func(t *testing.T, text string) {
		previous := 0
		for _, stage := range Parse(text).Stages {
			for _, instruction := range stage.Instructions {
				if instruction.Line <= previous || instruction.Line > strings.Count(text, "\n")+1 {
					t.Errorf("line %d follows line %d", instruction.Line, previous)
				}
				previous = instruction.Line
				instruction.Triggered().Pairs(variables)
			}
		}
	})
}
