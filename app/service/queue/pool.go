package queue

import (
	"strings"
	"sync"
)

// Owner says whose work a job is, so that workers can be shared fairly: first between groups,
// and then between the members of a group. It is the group, a slash and the member.
type Owner string

// OwnedArgs is the Args of a job that has an owner. Its JSON must hold the owner as the member "owner".
// Only such jobs are handed off, and only they are fetched out of their turn.
type OwnedArgs interface {
	Args
	JobOwner() Owner
}

func (o Owner) group() string {
	group, _, _ := strings.Cut(string(o), "/")
	return group
}

// pool counts the workers of one queue that are in use, by jobs that River has fetched and by those that were handed off.
//
// One owner may use all of them, and a job that has begun can't be stopped. So a tenth more are kept in reserve for
// owners who have no job running, and another tenth for groups that have none.
type pool struct {
	queue string
	limit int

	mu      sync.Mutex
	inUse   int
	byOwner map[Owner]int
	byGroup map[string]int
	// backlog is set while jobs are thought to be waiting for a worker.
	backlog bool
	// fetches counts the fetches that were made during a backlog.
	fetches int
}

func newPool(queue string, limit int) *pool {
	return &pool{queue: queue, limit: limit, byOwner: map[Owner]int{}, byGroup: map[string]int{}}
}

func (p *pool) reserve() int { return (p.limit + 9) / 10 }

// ceiling is the most workers that can be in use, with both reserves.
func (p *pool) ceiling() int { return p.limit + 2*p.reserve() }

// count adds to the workers that an owner uses. The caller holds the lock.
func (p *pool) count(owner Owner, workers int) {
	p.inUse += workers
	addTo(p.byOwner, owner, workers)
	addTo(p.byGroup, owner.group(), workers)
}

func addTo[K comparable](counts map[K]int, key K, n int) {
	counts[key] += n
	if counts[key] == 0 {
		delete(counts, key)
	}
}

// takeForHandOff takes a worker if one is free and no older job waits for it.
func (p *pool) takeForHandOff(owner Owner) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inUse >= p.limit {
		p.backlog = true
	}
	if p.backlog {
		return false
	}
	p.count(owner, 1)
	return true
}

// takeForFetch takes workers for a fetch whose owners are not yet known. It leaves half of those that are free to hand-offs.
func (p *pool) takeForFetch(most int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := min((max(p.limit-p.inUse, 0)+1)/2, most)
	p.inUse += taken
	return taken
}

// settleFetch gives the workers that takeForFetch took to the owners of the jobs that came, and frees the rest.
func (p *pool) settleFetch(taken int, owners []Owner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inUse -= taken
	for _, owner := range owners {
		p.count(owner, 1)
	}
}

// takeShares gives out up to most workers, each to the waiting owner whose group, and then who, uses the fewest.
// Of equals, the first in the list gets it.
func (p *pool) takeShares(waiting []Owner, most int) map[Owner]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	shares := map[Owner]int{}
	for range most {
		owner, found := p.neediest(waiting)
		if !found {
			break
		}
		p.count(owner, 1)
		shares[owner]++
	}
	return shares
}

func (p *pool) neediest(waiting []Owner) (best Owner, found bool) {
	var bestGroupUses, bestUses int
	for _, owner := range waiting {
		groupUses, uses := p.byGroup[owner.group()], p.byOwner[owner]
		if !p.mayStart(groupUses, uses) {
			continue
		}
		if !found || groupUses < bestGroupUses || groupUses == bestGroupUses && uses < bestUses {
			best, found = owner, true
			bestGroupUses, bestUses = groupUses, uses
		}
	}
	return best, found
}

func (p *pool) mayStart(groupUses, ownerUses int) bool {
	switch {
	case groupUses == 0:
		return p.inUse < p.ceiling()
	case ownerUses == 0:
		return p.inUse < p.limit+p.reserve()
	default:
		return p.inUse < p.limit
	}
}

// release frees an owner's workers, and reports whether jobs may be waiting for them.
func (p *pool) release(owner Owner, workers int) (backlog bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count(owner, -workers)
	return p.backlog
}

func (p *pool) setBacklog(backlog bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.backlog = backlog
}

// nextFetchIsByOwner is true during a backlog, except for every fourth fetch. That one takes
// the oldest jobs, so that none can wait for ever, and so that jobs without an owner get their turn.
func (p *pool) nextFetchIsByOwner() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.backlog {
		return false
	}
	p.fetches++
	return p.fetches%4 != 0
}

// isFull reports whether only the reserves are left.
func (p *pool) isFull() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.inUse >= p.limit
}
