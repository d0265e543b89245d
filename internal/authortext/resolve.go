package authortext

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"crosscheck/internal/prose"
	"crosscheck/internal/review"
)

// Target is what a reference points at.
type Target struct {
	review.Issue
	// Unverified is why the reference was taken on trust. If it is set, Issue holds only the Reference.
	Unverified string
	// Self is true for the pull request under review.
	Self bool
	// Swapped is set when the reference is absent, and exists with owner and repository exchanged.
	Swapped string
}

// Name writes a reference as briefly as a reader of the change's repository can take it.
func Name(change *review.Change, reference review.Reference) string {
	if repository := reference.Owner + "/" + reference.Name; reference.Name != "" && !strings.EqualFold(repository, change.PullRequest.Repository) {
		return fmt.Sprintf("%s#%d", strings.TrimPrefix(repository, "/"), reference.Number)
	}
	return fmt.Sprintf("#%d", reference.Number)
}

// Locate fills in what a reference leaves to be understood from the repository that it was written in.
func Locate(reference prose.Reference, repository string) review.Reference {
	owner, name, _ := strings.Cut(repository, "/")
	located := review.Reference{Host: reference.Host, Owner: reference.Owner, Name: reference.Repo, Number: reference.Number}
	if located.Owner == "" {
		located.Owner = owner
	}
	if located.Name == "" {
		located.Name = name
	}
	return located
}

// Same reports whether two located references name one issue.
func Same(a, b review.Reference) bool {
	return a.Number == b.Number && strings.EqualFold(a.Owner, b.Owner) && strings.EqualFold(a.Name, b.Name)
}

// Resolve looks up a reference that was written in the change's repository.
func Resolve(ctx context.Context, change *review.Change, reference prose.Reference) (Target, error) {
	if reference.Number == 0 {
		return Target{Unverified: "it is in another tracker"}, nil
	}
	located := Locate(reference, change.PullRequest.Repository)
	target, err := LookUp(ctx, change, located)
	if err != nil {
		return target, err
	}
	if reference.Word != "" {
		return eitherRepository(ctx, change, target, review.Reference{Owner: located.Owner, Name: reference.Word, Number: reference.Number})
	}
	if reference.Owner != "" && (target.State == review.Absent || target.Unverified != "") {
		swapped, err := LookUp(ctx, change, review.Reference{Host: located.Host, Owner: located.Name, Name: located.Owner, Number: located.Number})
		// A repository that cannot be seen is no proof, unless the reverse is this very owner's.
		ours := strings.HasPrefix(strings.ToLower(change.PullRequest.Repository), strings.ToLower(located.Name)+"/")
		if err == nil && swapped.exists() && (target.Unverified == "" || ours) {
			target.State, target.Unverified, target.Swapped = review.Absent, "", Name(change, swapped.Reference)
		}
	}
	return target, nil
}

func (t Target) exists() bool { return t.Unverified == "" && t.State != review.Absent }

// eitherRepository settles "backend #12", where the word may name a repository of the same owner.
func eitherRepository(ctx context.Context, change *review.Change, here Target, sibling review.Reference) (Target, error) {
	there, err := LookUp(ctx, change, sibling)
	switch {
	case err != nil:
		return there, err
	case there.exists() && (there.State != review.Abandoned || !here.exists() || Same(here.Reference, sibling)):
		return there, nil
	case there.exists(), there.Unverified != "" && here.Unverified == "" && (here.Self || here.State == review.Absent || here.State == review.Abandoned):
		return Target{Issue: review.Issue{Reference: here.Reference}, Unverified: "it may mean this repository or " + sibling.Name}, nil
	}
	return here, nil
}

// LookUp asks the forge about a located reference, once for each review.
func LookUp(ctx context.Context, change *review.Change, reference review.Reference) (Target, error) {
	return review.Memo(change.Merge, reference, func() (Target, error) {
		self := Locate(prose.Reference{Number: change.PullRequest.Number}, change.PullRequest.Repository)
		issue, err := change.World.Issue(ctx, reference)
		issue.Reference = reference
		switch {
		case errors.Is(err, review.ErrOutOfReach) && reference.Host == "" && Same(reference, self):
			issue.State = review.Open
		case errors.Is(err, review.ErrOutOfReach):
			// One wording for every cause, so that it tells nothing about a private repository.
			return Target{Issue: review.Issue{Reference: reference}, Unverified: "it cannot be looked up from here"}, nil
		case err != nil:
			return Target{}, fmt.Errorf("look up %s: %w", Name(change, reference), err)
		}
		return Target{Issue: issue, Self: Same(reference, self)}, nil
	})
}
