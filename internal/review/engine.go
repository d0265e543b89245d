package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/suggest"
)

// Engine runs rules. It holds no state, so one serves any number of reviews at once.
type Engine struct {
	Rules []Rule
	// Overview, if set, describes each change for its summary.
	Overview func(context.Context, *Change) (Overview, error)
	// Only, if not empty, names the rules to run.
	Only []string
	// Config, if set, is read in place of the repository's file.
	Config *config.File
	Fleet  Fleet
}

// Fleet is what an operator sets for every repository.
type Fleet struct {
	// Defaults lies under each repository's configuration.
	Defaults config.File
	// Locked names the rules that a repository may not lower below the defaults, whether by
	// severity, by ignoring paths, by allowing undetermined or by advisory mode.
	Locked []string
	// Advisory makes every review pass.
	Advisory bool
}

// RuleIDs lists the ids of all the engine's rules.
func (e Engine) RuleIDs() []string {
	ids := make([]string, len(e.Rules))
	for i, rule := range e.Rules {
		ids[i] = rule.ID
	}
	return ids
}

// Rule finds a rule by id, or names the nearest one.
func (e Engine) Rule(id string) (Rule, error) {
	i := slices.Index(e.RuleIDs(), id)
	if i < 0 {
		return Rule{}, suggest.Unknown("rule", id, e.RuleIDs())
	}
	return e.Rules[i], nil
}

// ParseConfig reads a file over the fleet's defaults and has each rule check it.
func (e Engine) ParseConfig(file config.File) (*config.Config, error) {
	settings, err := config.Parse(e.Fleet.Defaults, file)
	if err != nil {
		return nil, err
	}
	for _, mention := range settings.RuleMentions() {
		if _, err := e.Rule(mention.ID); err != nil {
			return nil, settings.ErrorAt(err, mention.Path...)
		}
	}
	for _, rule := range e.Rules {
		if rule.CheckConfig != nil {
			if err := rule.CheckConfig(settings); err != nil {
				return nil, err
			}
		}
	}
	return settings, nil
}

// LoadConfig reads the configuration that holds for a tree. A mistake in it is a *config.Error.
func (e Engine) LoadConfig(tree *git.Tree) (*config.Config, error) {
	if e.Config != nil {
		return e.ParseConfig(*e.Config)
	}
	file, err := config.Read(tree)
	if err != nil {
		return nil, err
	}
	return e.ParseConfig(file)
}

// Open prepares one tree for questions, as an audit does. The caller closes the side.
func (e Engine) Open(tree *git.Tree, world World, paths ...string) (*Side, error) {
	settings, err := e.LoadConfig(tree)
	if err != nil {
		return nil, err
	}
	if world == nil {
		world = Offline{}
	}
	side, err := e.newSide(tree, settings, world)
	side.Paths = paths
	return side, err
}

// newSide keeps the repository's ignore list out of the facts when a rule is locked, because all
// rules share them. Those that are not locked still drop what they find in the ignored files.
func (e Engine) newSide(tree *git.Tree, settings *config.Config, world World) (*Side, error) {
	side := &Side{Tree: tree, Config: settings, World: world, session: &session{engine: e, settings: settings}}
	if len(e.Fleet.Locked) == 0 {
		return side, nil
	}
	fleet, err := config.Parse(e.Fleet.Defaults)
	if err == nil {
		side.Config = new(*settings)
		side.Config.Ignore = fleet.Ignore
	}
	return side, err
}

// Audit reports every fault of one side, which Open made of the commit's tree.
func (e Engine) Audit(ctx context.Context, side *Side, commit string) (*Report, error) {
	runs, err := e.run(ctx, side)
	if err != nil {
		return nil, err
	}
	report := &Report{HeadCommit: commit}
	e.settle(report, side, runs)
	report.Excerpts = excerpts(report.Findings, func(position finding.Position) (string, error) {
		return side.Tree.ReadText(position.Path)
	})
	return report, nil
}

// Review judges the merge of a head into a base and reports the difference. It fails only when
// there is nothing to judge: unreadable commits, or a *config.Error that the change does not mend.
func (e Engine) Review(ctx context.Context, request Request) (*Report, error) {
	report := &Report{BaseCommit: request.BaseCommit, HeadCommit: request.HeadCommit}
	change, err := e.prepare(ctx, request, report)
	if err != nil {
		return nil, err
	}
	defer change.Merge.Close()
	runs, err := e.run(ctx, change.Merge)
	if err != nil {
		return nil, err
	}
	e.settle(report, change.Merge, runs)
	if e.Overview != nil && len(e.Only) == 0 && ctx.Err() == nil {
		if report.Overview, err = recovering(func() (Overview, error) { return e.Overview(ctx, change) }); err != nil {
			report.Notes = append(report.Notes, "What changes in the cluster could not be described: "+err.Error())
		}
	}
	report.Inputs = change.Merge.inputs()
	// What the rules found before a time limit still deserves its lines.
	if err := relocate(context.WithoutCancel(ctx), change, report); err != nil {
		return nil, err
	}
	report.Excerpts = excerpts(report.Findings, func(position finding.Position) (string, error) {
		if position.Commit == "" {
			position.Commit = request.HeadCommit
		}
		return request.Repo.ReadText(position.Commit, position.Path)
	})
	return report, nil
}

func (e Engine) prepare(ctx context.Context, request Request, report *Report) (*Change, error) {
	if request.World == nil {
		request.World = Offline{}
	}
	change := &Change{Request: request, ParseConfig: e.ParseConfig}
	before, after, err := change.merge(ctx)
	if err != nil {
		return nil, err
	}
	if len(change.Conflicts) > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf(
			"This change conflicts with its base in %s, so its head was compared with the merge base instead.",
			finding.Codes(change.Conflicts[:min(len(change.Conflicts), 5)]...)))
	}
	var trees [3]*git.Tree
	for i, id := range []string{request.BaseCommit, before, after} {
		if trees[i], err = request.Repo.Tree(ctx, id); err != nil {
			return nil, err
		}
	}
	change.Config, err = e.LoadConfig(trees[0])
	var mistake *config.Error
	if errors.As(err, &mistake) && change.Diff.Touches(mistake.Path) {
		// The change that mends the file must be able to merge, but may not choose its own rules.
		report.Notes = append(report.Notes, "The base's configuration is invalid, so the defaults were used: "+mistake.Error())
		change.Config, err = e.ParseConfig(config.File{})
	}
	if err != nil {
		return nil, err
	}
	if change.Base, err = e.newSide(trees[1], change.Config, request.World); err != nil {
		return nil, err
	}
	change.Config, change.Merge = change.Base.Config, change.Base.Other(trees[2])
	change.Base.Change, change.Merge.Change = change, change
	return change, nil
}

// merge fills in the change's history and diffs, and returns the ids of its two sides.
func (c *Change) merge(ctx context.Context) (before, after string, err error) {
	if c.ForkCommit, err = c.Repo.MergeBase(ctx, c.BaseCommit, c.HeadCommit); err != nil {
		return "", "", err
	}
	if c.OwnDiff, err = c.Repo.Diff(ctx, c.ForkCommit, c.HeadCommit); err != nil {
		return "", "", err
	}
	if c.ForkCommit != c.BaseCommit {
		merge, err := c.Repo.Merge(ctx, c.BaseCommit, c.HeadCommit)
		if err != nil {
			return "", "", err
		}
		if c.Conflicts = merge.Conflicts; len(c.Conflicts) == 0 {
			c.Diff, err = c.Repo.Diff(ctx, c.BaseCommit, merge.Tree)
			return c.BaseCommit, merge.Tree, err
		}
	}
	c.Diff = c.OwnDiff
	return c.ForkCommit, c.HeadCommit, nil
}
