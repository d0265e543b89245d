package authortext

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/prose"
	"crosscheck/internal/review"
)

// Dependency is a change that must merge before this one.
type Dependency struct {
	prose.Dependency
	// Where names the text that says so.
	Where string
}

// Dependencies lists what the description and the commit messages say must merge first, each
// once, and those of trailers first.
func Dependencies(ctx context.Context, change *review.Change) ([]Dependency, error) {
	texts, err := Of(ctx, change)
	var trailers, plain []Dependency
	for _, text := range texts.All {
		if text.Kind == Comment {
			continue
		}
		for _, dependency := range text.Dependencies() {
			if dependency.Trailer {
				trailers = append(trailers, Dependency{dependency, text.Where})
			} else {
				plain = append(plain, Dependency{dependency, text.Where})
			}
		}
	}
	var distinct []Dependency
	for _, next := range append(trailers, plain...) {
		if !slices.ContainsFunc(distinct, func(known Dependency) bool { return Key(change, known.Reference) == Key(change, next.Reference) }) {
			distinct = append(distinct, next)
		}
	}
	return distinct, err
}

// Key is the same for the ways of writing one reference.
func Key(change *review.Change, reference prose.Reference) string {
	if reference.Number == 0 {
		return reference.Text
	}
	return strings.ToLower(Name(change, Locate(reference, change.PullRequest.Repository)))
}

// Linked is World.Linked, except that the merge side reads a repository at the head of the open
// pull request that a Depends-On trailer names there. The two halves are then judged as one change.
func Linked(ctx context.Context, side *review.Side, repository, ref string) (review.Linked, error) {
	change := side.Change
	if change == nil || side != change.Merge {
		return side.World.Linked(ctx, repository, ref)
	}
	dependencies, err := Dependencies(ctx, change)
	if err != nil {
		return review.Linked{}, err
	}
	for _, dependency := range dependencies {
		located := Locate(dependency.Reference, change.PullRequest.Repository)
		if !dependency.Trailer || located.Number == 0 || !strings.EqualFold(located.Owner+"/"+located.Name, repository) {
			continue
		}
		target, err := LookUp(ctx, change, located)
		if err != nil {
			return review.Linked{}, err
		}
		if target.IsPullRequest && target.State == review.Open {
			return side.World.Linked(ctx, repository, fmt.Sprintf("refs/pull/%d/head", located.Number))
		}
	}
	return side.World.Linked(ctx, repository, ref)
}
