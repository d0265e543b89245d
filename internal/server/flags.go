package server

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
)

// settingMark tells the flags that have a variable from the other flags of a command.
const settingMark = "crosscheck-setting"

// variable is the name of the variable that stands for a flag.
func variable(flag string) string {
	return "CROSSCHECK_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// bind adds the flags that define makes, each with a variable of the same name.
func bind(flags *pflag.FlagSet, define func(*pflag.FlagSet)) {
	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	define(settings)
	settings.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{settingMark: nil}
		flags.AddFlag(flag)
	})
}

// Load gives each bound flag that the command line left out the value of its variable.
func Load(flags *pflag.FlagSet, getenv func(string) string) error {
	var problems []error
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, isSetting := flag.Annotations[settingMark]; !isSetting || flag.Changed {
			return
		}
		name := variable(flag.Name)
		if secret, ok := flag.Value.(*Secret); ok {
			direct := strings.TrimSuffix(name, "_FILE")
			if getenv(direct) != "" && getenv(name) != "" {
				problems = append(problems, fmt.Errorf("set %s or %s, not both", direct, name))
			}
			if getenv(direct) != "" {
				secret.keep(getenv(direct))
			}
		}
		if value := strings.TrimSpace(getenv(name)); value != "" {
			if err := flag.Value.Set(value); err != nil {
				problems = append(problems, fmt.Errorf("%s: expected a %s: %w", name, flag.Value.Type(), err))
			}
		}
	})
	return errors.Join(problems...)
}

// Secret is a setting that no flag takes directly, since other users can read a process's
// arguments. Its flag names a file; its variables are NAME and NAME_FILE.
type Secret struct{ value string }

// Value is the secret itself.
func (s *Secret) Value() string { return s.value }

// Set reads the secret from a file.
func (s *Secret) Set(file string) error {
	content, err := os.ReadFile(file) //nolint:gosec // The operator names the file.
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		// Without the path, which is the secret itself when the two variables are mixed up.
		return failure.Err
	}
	if s.keep(string(content)); s.value == "" {
		return errors.New("the file is empty")
	}
	return nil
}

func (s *Secret) keep(text string) { s.value = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")) }

func (*Secret) String() string { return "" }

// Type names the flag's argument in the help.
func (*Secret) Type() string { return "file" }

// size is a number of bytes, written as Kubernetes does: 500Mi, 10G.
type size int64

func (s *size) Set(text string) error {
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return fmt.Errorf("%q is not a size such as 500Mi or 10Gi", text)
	}
	*s = size(quantity.Value())
	return nil
}

func (s *size) String() string { return resource.NewQuantity(int64(*s), resource.BinarySI).String() }

func (*size) Type() string { return "size" }
