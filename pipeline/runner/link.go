package runner

import (
	"encoding/gob"
	"errors"
	"io"
	"sync"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

func init() {
	gob.Register(settings.Table{})
	gob.Register([]any{})
	gob.Register(settings.Word(""))
}

// An operation is what a message asks for.
type operation int

const (
	opReply operation = iota

	// Of a worker:
	opRun // Request → Report

	// Of the runner, which is the job's pipeline.Host:
	opLocate   // File → Path
	opTempDir  // → Path
	opConstant // Path (the name), Data → Path
)

// A message is a call or its reply.
type message struct {
	ID      int
	Op      operation
	Request *request
	Report  *report
	File    pipeline.File
	Path    string
	Data    []byte
	Failed  bool
	Err     string
}

var errLinkClosed = errors.New("the other process has gone")

// A link lets a runner and a worker call each other, several calls at a time.
type link struct {
	closed chan struct{}

	mu      sync.Mutex
	waiting map[int]chan message
	calls   int

	sending sync.Mutex
	out     *gob.Encoder
}

func newLink(out io.Writer) *link {
	return &link{closed: make(chan struct{}), waiting: map[int]chan message{}, out: gob.NewEncoder(out)}
}

// serve answers calls and delivers replies until the other end closes.
func (l *link) serve(in io.Reader, answer func(message) (message, error)) {
	defer close(l.closed)
	for decoder := gob.NewDecoder(in); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		if m.Op == opReply {
			l.mu.Lock()
			l.waiting[m.ID] <- m
			delete(l.waiting, m.ID)
			l.mu.Unlock()
			continue
		}
		go func() {
			reply, err := answer(m)
			reply.ID = m.ID
			if err != nil {
				reply.Failed, reply.Err = true, err.Error()
			}
			_ = l.send(reply) // the caller has gone
		}()
	}
}

func (l *link) send(m message) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	return l.out.Encode(m)
}

func (l *link) call(m message) (message, error) {
	replies := make(chan message, 1)
	l.mu.Lock()
	l.calls++
	m.ID = l.calls
	l.waiting[m.ID] = replies
	l.mu.Unlock()
	if err := l.send(m); err != nil {
		return message{}, errors.Join(errLinkClosed, err)
	}
	select {
	case reply := <-replies:
		if reply.Failed {
			return reply, errors.New(reply.Err)
		}
		return reply, nil
	case <-l.closed:
		return message{}, errLinkClosed
	}
}

// A graph is a job's inputs in a form that gob can send. They share their own
// inputs, which gob would copy once for every path that leads to them.
type graph struct {
	Nodes []pipeline.Input
	From  [][]int          // by node
	Roles map[string][]int // of nodes
}

func flatten(inputs map[string][]*pipeline.Input) graph {
	g, index := graph{Roles: map[string][]int{}}, map[*pipeline.Input]int{}
	var add func([]*pipeline.Input) []int
	add = func(inputs []*pipeline.Input) (nodes []int) {
		for _, in := range inputs {
			if _, seen := index[in]; !seen {
				node, from := *in, add(in.From)
				node.From, index[in] = nil, len(g.Nodes)
				g.Nodes, g.From = append(g.Nodes, node), append(g.From, from)
			}
			nodes = append(nodes, index[in])
		}
		return nodes
	}
	for role, members := range inputs {
		g.Roles[role] = add(members)
	}
	return g
}

func (g graph) inputs() map[string][]*pipeline.Input {
	at := func(nodes []int) (inputs []*pipeline.Input) {
		for _, node := range nodes {
			inputs = append(inputs, &g.Nodes[node])
		}
		return inputs
	}
	for node, from := range g.From {
		g.Nodes[node].From = at(from)
	}
	inputs := map[string][]*pipeline.Input{}
	for role, nodes := range g.Roles {
		inputs[role] = at(nodes)
	}
	return inputs
}
