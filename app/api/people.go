package api

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/account"
)

// Person is a member of the tenant.
type Person struct {
	ID         uuid.UUID   `json:"id"`
	Email      string      `json:"email"`
	Role       access.Role `json:"role"`
	FromGroups bool        `json:"fromGroups" doc:"Whether the role is worked out again at each single sign-on."`
}

// RoleChoice is the body of a call that gives a role.
type RoleChoice struct {
	Role access.Role `json:"role" enum:"viewer,operator,editor,admin"`
}

// Invitee is the body of a call that invites.
type Invitee struct {
	Email string `json:"email"`
	RoleChoice
}

// Invitation lets a person join the tenant.
type Invitation struct {
	ID        uuid.UUID   `json:"id"`
	Email     string      `json:"email"`
	Role      access.Role `json:"role"`
	ExpiresAt time.Time   `json:"expiresAt"`
	Link      string      `json:"url,omitempty" doc:"Shown once."`
}

// PasswordChange is the body of a call that changes the password of the token's owner.
type PasswordChange struct {
	Current  string `json:"current" writeOnly:"true"`
	Password string `json:"password" writeOnly:"true"`
}

// PersonPath is the path of a call about one person.
type PersonPath struct {
	Person string `path:"person" doc:"Their id or e-mail address."`
}

type roleInput struct {
	PersonPath
	Body RoleChoice
}

func (s *server) peopleRoutes() {
	handle(s, route{
		id:         "list-people",
		method:     http.MethodGet,
		path:       "/people",
		permission: access.Administer,
		summary:    "List the tenant's people",
	}, s.listPeople)
	handle(s, route{
		id:         "set-role",
		method:     http.MethodPut,
		path:       "/people/{person}",
		permission: access.Administer,
		summary:    "Change a person's role",
	}, s.setRole)
	handleResponse(s, route{
		id:         "remove-person",
		method:     http.MethodDelete,
		path:       "/people/{person}",
		permission: access.Administer,
		summary:    "Remove a person, with their tokens",
	}, s.removePerson)
	handle(s, route{
		id:         "list-invitations",
		method:     http.MethodGet,
		path:       "/invitations",
		permission: access.Administer,
		summary:    "List the open invitations",
	}, s.listInvitations)
	handle(s, route{
		id:         "invite",
		method:     http.MethodPost,
		path:       "/invitations",
		permission: access.Administer,
		status:     http.StatusCreated,
		summary:    "Make a link by which a person joins",
	}, s.invite)
	handleResponse(s, route{
		id:         "withdraw-invitation",
		method:     http.MethodDelete,
		path:       "/invitations/{id}",
		permission: access.Administer,
		summary:    "Withdraw an invitation",
	}, s.withdrawInvitation)
	handleResponse(s, route{
		id:         "change-password",
		method:     http.MethodPut,
		path:       "/me/password",
		permission: access.Read,
		summary:    "Change the password of the token's owner, which ends their sessions",
	}, s.changePassword)
}

func (s *server) listPeople(ctx context.Context, caller access.Caller, _ *struct{}) (List[Person], error) {
	all, err := s.Accounts.Members(ctx, caller.Tenant)
	if err != nil {
		return List[Person]{}, err
	}
	return List[Person]{Items: convertAll(all, func(m account.Member) Person { return Person(m) })}, nil
}

func (s *server) setRole(ctx context.Context, caller access.Caller, in *roleInput) (Person, error) {
	member, err := s.Accounts.SetRole(ctx, caller, in.Person, in.Body.Role)
	if err != nil {
		return Person{}, err
	}
	return Person(member), nil
}

func (s *server) removePerson(ctx context.Context, caller access.Caller, in *PersonPath) (*struct{}, error) {
	_, err := s.Accounts.RemoveMember(ctx, caller, in.Person)
	return nil, err
}

func (s *server) listInvitations(ctx context.Context, caller access.Caller, _ *struct{}) (List[Invitation], error) {
	all, err := s.Accounts.Invitations(ctx, caller.Tenant)
	if err != nil {
		return List[Invitation]{}, err
	}
	return List[Invitation]{Items: convertAll(all, func(i account.Invitation) Invitation { return Invitation(i) })}, nil
}

func (s *server) invite(ctx context.Context, caller access.Caller, in *withBody[Invitee]) (Invitation, error) {
	invitation, err := s.Accounts.Invite(ctx, caller, in.Body.Email, in.Body.Role)
	if err != nil {
		return Invitation{}, err
	}
	return Invitation(invitation), nil
}

func (s *server) withdrawInvitation(ctx context.Context, caller access.Caller, in *IDPath) (*struct{}, error) {
	return nil, s.Accounts.WithdrawInvitation(ctx, caller, in.id())
}

func (s *server) changePassword(ctx context.Context, caller access.Caller, in *withBody[PasswordChange]) (*struct{}, error) {
	_, err := s.Accounts.ChangePassword(ctx, caller, in.Body.Current, in.Body.Password)
	return nil, err
}
