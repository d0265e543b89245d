package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosscheck/internal/config"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/rules"
)

// repoFlags are the flags of every command that reads a local repository.
type repoFlags struct {
	dir     string
	config  string
	links   []string
	only    []string
	timeout time.Duration
	tailnet tailnetFlags
}

func (f *repoFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.dir, "repo", ".", "the repository's `DIR`, which may be bare")
	flags.StringVar(&f.config, "config", "", "read this `FILE` in place of the repository's .crosscheck.yml")
	flags.StringArrayVar(&f.links, "link", nil, "where a linked repository is cloned, as `OWNER/NAME=DIR` (repeatable)")
	flags.DurationVar(&f.timeout, "timeout", 10*time.Minute, "leave undetermined what has not finished by then")
}

func (f *repoFlags) bindRules(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.only, "rule", nil, "run only the rule with this `ID` (repeatable)")
	complete(cmd, "rule", rules.Engine().RuleIDs())
}

func (f *repoFlags) engine() (review.Engine, error) {
	engine := rules.Engine()
	engine.Only = f.only
	if f.config != "" {
		text, err := os.ReadFile(f.config)
		if err != nil {
			return engine, fmt.Errorf("--config: %w", err)
		}
		engine.Config = &config.File{Name: f.config, Text: string(text)}
	}
	return engine, f.tailnet.apply(engine.Rules)
}

func (f *repoFlags) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("the time limit of %s was reached", f.timeout))
}

// workspace is an open repository with the engine that judges it.
type workspace struct {
	repo   *git.Repo
	engine review.Engine
	world  *localWorld
}

func (f *repoFlags) open(ctx context.Context) (*workspace, error) {
	engine, err := f.engine()
	if err != nil {
		return nil, err
	}
	clones := map[string]string{}
	for _, link := range f.links {
		name, dir, ok := strings.Cut(link, "=")
		if !ok || name == "" || dir == "" {
			return nil, fmt.Errorf("--link %q: expected OWNER/NAME=DIR", link)
		}
		clones[strings.ToLower(name)] = dir
	}
	repo, err := git.Open(ctx, f.dir)
	if err != nil {
		return nil, err
	}
	return &workspace{repo: repo, engine: engine, world: &localWorld{home: repo, clones: clones}}, nil
}

func (w *workspace) close() {
	w.world.close()
	_ = w.repo.Close() // Only a temporary folder would be left.
}

// commit resolves a flag's revision. An empty one is the working tree.
func (w *workspace) commit(ctx context.Context, flag, revision string) (string, error) {
	if revision == "" {
		return w.repo.WorkingCommit(ctx)
	}
	id, err := w.repo.Resolve(ctx, revision)
	if err != nil {
		return "", fmt.Errorf("%s %w", flag, err)
	}
	return id, nil
}

// treeFlags are the flags of a command that looks at one tree.
type treeFlags struct {
	repoFlags
	revision string
}

func (f *treeFlags) bind(cmd *cobra.Command) {
	f.repoFlags.bind(cmd)
	cmd.Flags().StringVar(&f.revision, "rev", "", "the `REV` to read (default: the working tree)")
}

// openTree is one tree, ready for facts to be asked of it.
type openTree struct {
	*workspace
	side   *review.Side
	commit string
}

// withTree opens the tree, narrowed to the paths that the user gave, for as long as use runs.
func (f *treeFlags) withTree(ctx context.Context, paths []string, use func(context.Context, openTree) error) error {
	ctx, cancel := f.limit(ctx)
	defer cancel()
	space, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer space.close()
	commit, err := space.commit(ctx, "--rev", f.revision)
	if err != nil {
		return err
	}
	tree, err := space.repo.Tree(ctx, commit)
	if err != nil {
		return err
	}
	inTree := make([]string, len(paths))
	for i, given := range paths {
		if inTree[i], err = space.locate(ctx, tree, given); err != nil {
			return err
		}
	}
	side, err := space.engine.Open(tree, space.world, inTree...)
	if err != nil {
		return err
	}
	defer side.Close()
	return use(ctx, openTree{workspace: space, side: side, commit: commit})
}

// locate finds a path as people type it: from where they stand, from the top, or absolute.
func (w *workspace) locate(ctx context.Context, tree *git.Tree, given string) (string, error) {
	top, prefix, err := w.repo.Location(ctx)
	if err != nil {
		return "", err
	}
	candidates := []string{path.Join(prefix, filepath.ToSlash(given)), path.Clean(filepath.ToSlash(given))}
	if filepath.IsAbs(given) {
		resolved, resolveErr := filepath.EvalSymlinks(given)
		relative, relativeErr := filepath.Rel(top, resolved)
		if errors.Join(resolveErr, relativeErr) == nil {
			candidates = []string{filepath.ToSlash(relative)}
		}
	}
	for _, candidate := range candidates {
		if entry, err := tree.Lookup(candidate); err == nil {
			return entry.Path, nil
		}
	}
	return "", fmt.Errorf("%s: the repository has no such file or folder", given)
}
