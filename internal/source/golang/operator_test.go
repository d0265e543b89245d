package golang

import (
	"fmt"
	"strings"

	"crosscheck/internal/git/gittest"
)

// stepsPerController makes a controller of about 2,000 lines.
const stepsPerController = 36

// generatedOperator writes a controller-runtime operator of at least the given number of lines,
// all of them reachable.
func generatedOperator(lines int) gittest.Files {
	files := gittest.Files{"go.mod": "module example.com/app\n", "shared/shared.go": generatedShared}
	var imports, setups strings.Builder
	for n := 0; lines > 0; n++ {
		var calls, steps strings.Builder
		for i := range stepsPerController {
			kind := []string{"corev1.ConfigMap", "corev1.Secret", "corev1.Service", "appsv1.Deployment"}[i%4]
			fmt.Fprintf(&calls, "\tif err := r.step%d(ctx, owner); err != nil {\n\t\treturn ctrl.Result{}, err\n\t}\n", i)
			fmt.Fprintf(&steps, generatedStep, i, kind, n)
		}
		text := fmt.Sprintf(generatedController, n, calls.String()) + steps.String()
		files[fmt.Sprintf("controllers/c%d/controller.go", n)] = text
		lines -= strings.Count(text, "\n")
		fmt.Fprintf(&imports, "\t\"example.com/app/controllers/c%d\"\n", n)
		fmt.Fprintf(&setups, "\t(&c%d.Reconciler{Client: mgr.GetClient()}).Setup(mgr)\n", n)
	}
	files["cmd/main.go"] = fmt.Sprintf(generatedMain, imports.String(), setups.String())
	return files
}

const generatedMain = `package main

import (
	"flag"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
%s)

func main() {
	options := ctrl.Options{LeaderElection: *flag.Bool("leader-elect", false, "")}
	if ns := os.Getenv("WATCH_NAMESPACE"); ns != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{ns: {}}
	}
	mgr, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
%s}
`

const generatedShared = `package shared

import (
	"context"

	"k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func Labels(name, part string) map[string]string {
	return map[string]string{"name": name, "part": part}
}

func Ensure(ctx context.Context, c client.Client, o client.Object) error {
	err := c.Create(ctx, o)
	if errors.IsAlreadyExists(err) {
		return c.Update(ctx, o)
	}
	return err
}
`

const generatedController = `package c%[1]d

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/app/shared"
)

var GroupVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}

type Kind%[1]d struct {
	metav1.ObjectMeta
	Spec struct {
		Parts []string
		Size  int
	}
	Status struct{ Notes []string }
}

type Reconciler struct{ client.Client }

func (r *Reconciler) Setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Kind%[1]d{}).Complete(r)
}

func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	owner := &Kind%[1]d{}
	if err := r.Get(ctx, req.NamespacedName, owner); err != nil {
		return ctrl.Result{}, err
	}
%[2]s	return ctrl.Result{}, r.Status().Update(ctx, owner)
}
`

const generatedStep = `
func (r *Reconciler) step%[1]d(ctx context.Context, owner *Kind%[3]d) error {
	log := ctrl.LoggerFrom(ctx).WithValues("step", %[1]d)
	wanted := build%[1]d(owner)
	current := &%[2]s{}
	if err := r.Get(ctx, client.ObjectKeyFromObject(wanted), current); client.IgnoreNotFound(err) != nil {
		log.Error(err, "cannot read", "name", wanted.Name)
		return fmt.Errorf("read %%s: %%w", wanted.Name, err)
	}
	if owner.Spec.Size == 0 {
		log.Info("removing", "name", current.Name)
		return r.Delete(ctx, current)
	}
	if !differs%[1]d(current.Labels, wanted.Labels) {
		return nil
	}
	log.Info("writing", "name", wanted.Name)
	return shared.Ensure(ctx, r.Client, wanted)
}

// build%[1]d makes the object that step %[1]d keeps in place.
func build%[1]d(owner *Kind%[3]d) *%[2]s {
	labels := shared.Labels(owner.Name, "step-%[1]d")
	for i, part := range owner.Spec.Parts {
		switch {
		case strings.HasPrefix(part, "x-"):
			continue
		case i > 8:
			labels["overflow"] = "true"
		default:
			labels[fmt.Sprintf("part-%%d", i)] = strings.ToLower(part)
		}
	}
	return &%[2]s{
		ObjectMeta: metav1.ObjectMeta{
			Name:      owner.Name + "-%[1]d",
			Namespace: owner.Namespace,
			Labels:    labels,
		},
	}
}

// differs%[1]d reports whether a label is missing or has another value.
func differs%[1]d(have, want map[string]string) bool {
	for key, text := range want {
		if have[key] != text {
			return true
		}
	}
	return len(have) != len(want)
}
`
