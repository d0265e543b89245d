package facts

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"crosscheck/internal/authortext"
	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
	"crosscheck/internal/source/program"
)

// origin is the repository in which a container's source is looked for.
type origin struct {
	tree *git.Tree
	// repo is empty for the one under review.
	repo     string
	declared *program.Declared
	// unreachable is prose that says why the declared repository could not be read.
	unreachable string
}

func originOf(ctx context.Context, side *review.Side, container *kube.Container) (origin, error) {
	image := program.ParseReference(container.Image)
	for i, entry := range side.Config.Sources {
		if !entry.Image.Match(image.Repository) {
			continue
		}
		declared := &program.Declared{Position: side.Config.Position("sources", strconv.Itoa(i)), Dockerfile: cleaned(entry.Dockerfile), Entry: cleaned(entry.Entry)}
		if entry.Repository == "" {
			return origin{tree: side.Tree, declared: declared}, nil
		}
		linked, unreachable, err := openLinked(ctx, side, entry.Repository, refsOf(entry.Ref, image.Tag, container.Workload.Rendering.Route.AppVersion))
		if linked == nil {
			return origin{tree: side.Tree, unreachable: unreachable}, err
		}
		return origin{tree: linked, repo: entry.Repository, declared: declared}, nil
	}
	return origin{tree: side.Tree}, nil
}

func cleaned(name string) string {
	if name == "" {
		return ""
	}
	return path.Clean(name)
}

// refsOf fills in a ref. A version is tried with and without its v, since images and tags often
// differ in that alone. There is no ref when the manifests give no version to follow.
func refsOf(ref, tag, appVersion string) []string {
	fill := func(change func(string) string) string {
		return strings.NewReplacer("{tag}", change(tag), "{appVersion}", change(appVersion)).Replace(ref)
	}
	if strings.Contains(ref, "{tag}") && (tag == "" || kube.IsPlaceholder(tag)) || strings.Contains(ref, "{appVersion}") && appVersion == "" {
		return nil
	}
	exact := fill(func(version string) string { return version })
	other := fill(func(version string) string {
		if bare, had := strings.CutPrefix(version, "v"); had {
			return bare
		}
		return "v" + version
	})
	if other == exact {
		return []string{exact}
	}
	return []string{exact, other}
}

type linkedKey struct {
	side            *review.Side
	repository, ref string
}

// openLinked returns a linked repository's tree at the first of the refs that exists, or else prose
// that says why it is out of reach.
func openLinked(ctx context.Context, side *review.Side, repository string, refs []string) (tree *git.Tree, unreachable string, err error) {
	if len(refs) == 0 {
		return nil, "the manifests give no version to follow in " + finding.Code(repository), nil
	}
	for _, ref := range refs {
		linked, err := review.Memo(side, linkedKey{side, repository, ref}, func() (review.Linked, error) {
			return authortext.Linked(ctx, side, repository, ref)
		})
		switch {
		case err == nil:
			return linked.Tree, "", nil
		case errors.Is(err, review.ErrOutOfReach):
			return nil, fmt.Sprintf("%s cannot be read: %v", finding.Code(repository), err), nil
		case !errors.Is(err, git.ErrUnknownRevision):
			return nil, "", fmt.Errorf("reading %s: %w", repository, err)
		}
	}
	return nil, finding.Code(repository) + " has no ref " + finding.Code(refs[0]), nil
}

// declaredCalls are those that needs: gives a container.
func declaredCalls(cfg *config.Config, container *kube.Container) (calls []source.Call) {
	for i, need := range cfg.Needs {
		if need.Image != "" && !need.Image.Match(program.ParseReference(container.Image).Repository) ||
			need.Workload != "" && !need.Workload.Match(container.Workload.Name) ||
			need.Container != "" && !need.Container.Match(container.Name) {
			continue
		}
		call := source.Call{
			Position: cfg.Position("needs", strconv.Itoa(i)), Group: need.Group, Via: "declared under `needs:`",
			Namespace: source.Literal(strings.TrimPrefix(need.Namespace, "*")), Confidence: finding.Error,
		}
		if need.Namespace == "" {
			call.Namespace.Text = container.Workload.Namespace
		}
		names := source.Literals(need.Names...)
		if len(names) == 0 {
			names = source.Literals("")
		}
		for _, call.Resource = range need.Resources {
			for _, call.Verb = range need.Verbs {
				for _, call.Name = range names {
					calls = append(calls, call)
				}
			}
		}
	}
	return calls
}
