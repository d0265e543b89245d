package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
)

// refusal is the reason, in prose, for which a command is not obeyed.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// granted turns the answer of an authority check into a yes or no, and keeps only the errors worth another attempt.
func granted(err error) (bool, error) {
	if errors.As(err, new(refusal)) {
		return false, nil
	}
	return err == nil, err
}

// people looks up who may do what, once for each pass.
type people struct {
	forge   forge.People
	repo    forge.Repo
	answers map[membership]error
}

// membership asks about a team, or with none about write access.
type membership struct{ login, team string }

var errOutside = errors.New("not a member")

func (p *people) lookUp(ctx context.Context, user forge.User, team string) error {
	question := membership{strings.ToLower(user.Login), team}
	if answer, asked := p.answers[question]; asked {
		return answer
	}
	var member bool
	var err error
	if team == "" {
		member, err = p.forge.CanWrite(ctx, p.repo, user.Login)
	} else {
		member, err = p.forge.InTeam(ctx, p.repo, team, user.Login)
	}
	if err == nil && !member {
		err = errOutside
	}
	if p.answers == nil {
		p.answers = map[membership]error{}
	}
	p.answers[question] = err
	return err
}

// require refuses a user who is not in the list, or with an empty one has no write access.
func (p *people) require(ctx context.Context, user forge.User, list []config.Person, action string) error {
	var names, teams []string
	for _, person := range list {
		names = append(names, finding.Code(person.Name()))
		if person.IsTeam() {
			teams = append(teams, person.Name())
		} else if user.Is(forge.User{Login: person.Name()}) {
			return nil
		}
	}
	answer := refuse("Only %s may %s.", strings.Join(names, " or "), action)
	if len(list) == 0 {
		teams, answer = []string{""}, refuse("Only someone with write access may %s.", action)
	}
	for _, team := range teams {
		switch err := p.lookUp(ctx, user, team); {
		case err == nil:
			return nil
		case errors.Is(err, errOutside):
		case forge.Lasting(err):
			answer = refuse("I could not establish whether %s may %s: %v", finding.Code(user.Login), action, err)
		default:
			return err
		}
	}
	return answer
}

func (t *talk) mayAsk(ctx context.Context, user forge.User) error {
	if user.Is(t.Pull.Author) {
		return nil
	}
	return t.people.require(ctx, user, nil, "give commands on someone else's pull request")
}

func (t *talk) mayWaive(ctx context.Context, user forge.User) error {
	if t.Config.Waivers.ForbidOwn && user.Is(t.Pull.Author) {
		return refuse("The configuration forbids waiving on one's own pull request.")
	}
	return t.people.require(ctx, user, t.Config.Waivers.By, "waive a finding")
}

func (t *talk) maySignOff(ctx context.Context, user forge.User, name string) error {
	signoff := t.Config.Signoffs[name]
	if !signoff.AllowAuthor && user.Is(t.Pull.Author) {
		return refuse("The author cannot give the sign-off %s.", finding.Code(name))
	}
	return t.people.require(ctx, user, signoff.By, "give the sign-off "+finding.Code(name))
}

func (t *talk) mayOverride(ctx context.Context, user forge.User) error {
	if len(t.Config.Override.By) == 0 {
		return refuse("Nobody may override: name a group under `override.by` in `.crosscheck.yml` on the base branch.")
	}
	return t.people.require(ctx, user, t.Config.Override.By, "override the check")
}

func (t *talk) mayUnwaive(ctx context.Context, user forge.User) error {
	return t.people.require(ctx, user, t.Config.Waivers.By, "take a waiver back")
}
