package tailnet_test

import (
	"errors"
	"strings"
	"testing"

	"crosscheck/internal/tailnet"
)

func TestAHugePolicyIsRefused(t *testing.T) {
	list := "[" + strings.Repeat(`"80",`, 400) + "]"
	if _, err := tailnet.Parse(`{"grants": [{"src": ` + list + `, "dst": ` + list + `, "ip": ` + list + `}]}`); !errors.Is(err, tailnet.ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"groups": {"group:a": ["b@example.com"]}, "acls": [{"action": "accept", "src": ["group:a"], "dst": ["h:1-2,*"]}]} // end`)
	f.Add(`[{"src": ["*"], "dst": ["tag:b"], "ip": ["tcp:*"], "via": ["tag:c"], "app": {"x": [{}]}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := tailnet.Parse(text)
		if err != nil {
			return
		}
		if gained := tailnet.Beyond(policy.Access, policy.Access); len(gained) > 0 {
			t.Errorf("a policy gives more than itself: %+v", gained)
		}
		for _, name := range policy.Used {
			if name.Line < 1 || name.Line > 1+strings.Count(text, "\n") {
				t.Errorf("%+v is on no line of the file", name)
			}
		}
	})
}
