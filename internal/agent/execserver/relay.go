package execserver

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/coder/websocket"
)

// maxMessage bounds one message in either direction, in bytes.
const maxMessage = 256 << 20

// claim reports whether a new connection may have this server. A session cannot
// be resumed over standard streams, so the server is of no more use once its
// client has lost the connection and dials again.
func (p *Process) claim(resumes bool) bool {
	if p.disconnected.Load() {
		p.kill(errDisconnected)
	}
	return !resumes && p.life.Err() == nil && p.claimed.CompareAndSwap(false, true)
}

// relay passes messages both ways, beginning with first, until either side ends.
func (p *Process) relay(socket *websocket.Conn, first []byte) {
	go p.relayOutput(socket)
	defer p.disconnected.Store(true)
	for message := first; ; {
		forward, reply := filter(message, p.hideSkills)
		var err error
		if reply != nil {
			err = socket.Write(p.life, websocket.MessageText, reply)
		} else {
			// JSON has a bare newline only between its tokens, where a space means the same.
			_, err = p.stdin.Write(append(bytes.ReplaceAll(forward, []byte("\n"), []byte(" ")), '\n'))
		}
		if err == nil {
			_, message, err = socket.Read(p.life)
		}
		if err != nil {
			return
		}
	}
}

// relayOutput sends each line from the server as one message.
func (p *Process) relayOutput(socket *websocket.Conn) {
	lines := bufio.NewScanner(p.stdout)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		if !bytes.HasPrefix(lines.Bytes(), []byte("{")) {
			continue // A wrapper around Codex may print a banner.
		}
		p.connectOnce.Do(func() { close(p.connected) })
		if f := p.commandEnded.Load(); f != nil && parseRequest(lines.Bytes()).Method == "process/exited" {
			(*f)()
		}
		// Reading goes on after a failed write, so that the server never blocks on its output.
		_ = socket.Write(p.life, websocket.MessageText, lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.kill(errDisconnected)
	}
}
