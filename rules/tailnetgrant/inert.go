package tailnetgrant

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/authortext"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/tailnet"
)

// operatorTags are applied by the Kubernetes operator's defaults, with nothing written.
var operatorTags = []string{"tag:k8s", "tag:k8s-operator"}

// inertTags warns of each new tag that nothing applies, unless the pull request links the other half.
func inertTags(ctx context.Context, change *review.Change, before, after []file) (review.Result, error) {
	var result review.Result
	waiting := map[string]finding.Finding{}
	for _, f := range after {
		for _, tag := range f.Defined {
			defines := func(old file) bool { return old.Defines(tag.Text) }
			if tag.Section() == "tagOwners" && !slices.Contains(operatorTags, tag.Text) && !slices.ContainsFunc(before, defines) {
				waiting[tag.Text] = inert(f, tag)
			}
		}
	}
	if len(waiting) == 0 {
		return result, nil
	}
	if linked, err := linksTheOtherHalf(ctx, change); linked || err != nil {
		return result, err
	}
	dropApplied(ctx, change.Merge.Tree, waiting)
	severity := finding.Warning
	for _, link := range links(change) {
		if len(waiting) == 0 {
			break
		}
		linked, err := change.World.Linked(ctx, link.repository, link.ref)
		switch {
		case errors.Is(err, review.ErrOutOfReach), errors.Is(err, git.ErrUnknownRevision):
			severity = finding.Notice
			result.NotCovered = append(result.NotCovered, finding.Gap{Subject: "tags applied in " + finding.Code(link.repository), Reason: err.Error()})
		case err != nil:
			return result, err
		default:
			dropApplied(ctx, linked.Tree, waiting)
		}
	}
	for _, f := range waiting {
		f.Severity = severity
		result.Findings = append(result.Findings, f)
	}
	return result, context.Cause(ctx)
}

func inert(f file, tag tailnet.Name) finding.Finding {
	return finding.Finding{
		Position: finding.Position{Path: f.path, Line: tag.Line},
		Title:    "Nothing applies the new tag " + finding.Code(tag.Text),
		Message: "The policy gains " + finding.Code(tag.Text) + ", and no annotation, `PROXY_TAGS`, `--advertise-tags` or Terraform resource here or in a " +
			"linked repository gives it to a device. Until that second half comes, its rules match nothing.",
		Fix:      &finding.Fix{Advice: "Link the change that applies it in the description, as in `Applying the tag is tracked in owner/repo#12`, or add a `Depends-On:` line."},
		Facts:    facts{Problem: "inert", Name: tag.Text},
		Identity: f.identity("inert " + strings.ToLower(tag.Text)),
	}
}

// linksTheOtherHalf leaves it to follow-up-link and depends-on to say whether the link holds.
func linksTheOtherHalf(ctx context.Context, change *review.Change) (bool, error) {
	texts, err := authortext.Of(ctx, change)
	if err != nil {
		return false, err
	}
	dependencies, err := authortext.Dependencies(ctx, change)
	return len(change.PullRequest.Tracked) > 0 ||
		slices.ContainsFunc(dependencies, func(d authortext.Dependency) bool { return d.Trailer && d.Number > 0 }) ||
		slices.ContainsFunc(texts.Promises(change.Config.FollowUps), func(p authortext.Promise) bool { return len(p.Links) > 0 }), err
}

type link struct{ repository, ref string }

func links(change *review.Change) []link {
	var found []link
	add := func(next link) {
		if next.repository != "" && !slices.Contains(found, next) {
			found = append(found, next)
		}
	}
	for _, repository := range change.Config.Tailnet.AppliedIn {
		add(link{repository: repository})
	}
	for _, manifests := range change.Config.Manifests {
		add(link{manifests.Repository, manifests.Ref})
	}
	// A source's ref follows an image's tag, which means nothing here.
	for _, source := range change.Config.Sources {
		add(link{repository: source.Repository})
	}
	return found
}

// reach is how many lines above a tag the setting that takes it may start, as in a YAML list.
const reach = 6

var (
	tagName = regexp.MustCompile(`tag:[A-Za-z][\w-]*`)
	// This covers tailscale.com/tags, PROXY_TAGS, --advertise-tags, defaultTags, and tags = [...].
	appliesTags = regexp.MustCompile(`(?i)[_/-]tags\b|tags["']?\s*[:=]`)
	commentLine = regexp.MustCompile(`^\s*(?:#|//|--\s)`)
	notApplying = []string{".md", ".mdx", ".rst", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".tgz", ".gz", ".zip", ".lock"}
)

// dropApplied removes the tags that some file of the tree gives to a device.
func dropApplied(ctx context.Context, tree *git.Tree, waiting map[string]finding.Finding) {
	for _, entry := range tree.Files() {
		if len(waiting) == 0 || ctx.Err() != nil {
			return
		}
		if slices.Contains(notApplying, path.Ext(entry.Path)) || notOurs.MatchString(entry.Path) {
			continue
		}
		text, _ := tree.ReadText(entry.Path) // What is too large to read is no manifest.
		if !strings.Contains(text, "tag:") || strings.Contains(text, "tagOwners") && path.Ext(entry.Path) != ".tf" || len(policies(tree, []string{entry.Path})) > 0 {
			continue
		}
		lines := slices.DeleteFunc(strings.Split(text, "\n"), commentLine.MatchString)
		for i, line := range lines {
			for _, tag := range tagName.FindAllString(line, -1) {
				if _, isNew := waiting[tag]; isNew && slices.ContainsFunc(lines[max(0, i-reach):i+1], appliesTags.MatchString) {
					delete(waiting, tag)
				}
			}
		}
	}
}
