package authortext

import (
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/prose"
)

// Promise is owed work, with the text that first promises it and the links from all the texts.
type Promise struct {
	prose.Promise
	In Text
	// index is that of In among the texts.
	index int
}

// Promises lists the work that the author says is owed, each piece once.
func (t Texts) Promises(settings config.FollowUps) []Promise {
	var promises []Promise
	for index, text := range t.All {
		for _, next := range text.Promises(prose.Phrases{Owed: settings.Phrases, NotOwed: settings.IgnorePhrases}) {
			// A title says what the change is, so "Follow-up: ..." there promises nothing.
			if !text.Final && next.MayStayInside() || text.Kind == Title && !next.IsPart() {
				continue
			}
			same := slices.IndexFunc(promises, func(known Promise) bool {
				return known.Key() == next.Key() || known.index != index && (known.Restates(next) || text.Kind == Title)
			})
			if same >= 0 {
				promises[same].Links = append(promises[same].Links, next.Links...)
			} else if len(promises) < prose.MaxPromises {
				promises = append(promises, Promise{next, text, index})
			}
		}
	}
	unlinked := len(slices.DeleteFunc(slices.Clone(promises), func(p Promise) bool { return len(p.Links) > 0 }))
	for i, promise := range promises {
		onlyOne := len(promises) == 1 || unlinked == 1 && len(promise.Links) == 0
		for index, text := range t.All {
			switch {
			case text.Kind == Comment && index > promise.index:
				promises[i].Links = append(promises[i].Links, text.LinksFor(promise.Promise, onlyOne)...)
			case text.Kind == Description && index != promise.index:
				// A commit message cannot be edited without a rewrite, so the description may supply its link.
				promises[i].Links = append(promises[i].Links, text.LinksFor(promise.Promise, len(promises) == 1)...)
			}
		}
	}
	return promises
}
