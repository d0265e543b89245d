package conversation

import (
	"iter"
	"strings"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/forge"
	"crosscheck/internal/prose"
)

// Each person may write burst comments with commands on a pull request, and then one each refill.
const (
	burst  = 15
	refill = time.Minute
	// maxCommands is how many of one comment's commands are read.
	maxCommands = 20
)

// utterance is a comment that holds commands. They are obeyed all together, or not at all.
type utterance struct {
	forge.Comment
	commands []prose.Command
}

// listen finds the comments that count. The limit is worked out from their own times, so a
// comment that was in excess stays so on every pass.
func (t *talk) listen() []utterance {
	vocabulary := prose.Vocabulary{Bot: t.Self.Login, Known: config.Commands, Aliases: t.Config.Aliases}
	// spent is, for each person, when the allowance that they have used will be back.
	spent := map[string]time.Time{}
	var utterances []utterance
	for _, comment := range t.Comments {
		if comment.Edited || comment.Author.Bot || comment.Author.Is(t.Self) {
			continue
		}
		commands := prose.Commands(comment.Body, vocabulary)
		login := strings.ToLower(comment.Author.Login)
		owed := max(spent[login].Sub(comment.Created), 0)
		if len(commands) == 0 || owed > (burst-1)*refill {
			continue
		}
		spent[login] = comment.Created.Add(owed + refill)
		utterances = append(utterances, utterance{comment, commands[:min(len(commands), maxCommands)]})
	}
	return utterances
}

// order is one accepted command.
type order struct {
	prose.Command
	*binding
	comment forge.Comment
}

// reason is what follows the first argument.
func (o order) reason() string { return strings.Join(o.Args[min(len(o.Args), 1):], " ") }

// orders yields the accepted commands whose comments still stand, oldest first.
func (t *talk) orders() iter.Seq[order] {
	return func(yield func(order) bool) {
		for _, u := range t.utterances {
			// An alias that has changed since can make other commands of the same words.
			bindings := t.ledger.Accepted[u.ID]
			if len(bindings) != len(u.commands) {
				continue
			}
			for i, command := range u.commands {
				if !yield(order{command, &bindings[i], u.Comment}) {
					return
				}
			}
		}
	}
}
