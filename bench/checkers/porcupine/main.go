// Checks a cas-register history in JSON Lines with Porcupine. Exits 0 if it is linearizable, and 1 if it is not.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"math"
	"os"

	"github.com/anishathalye/porcupine"
)

const unset = -1

type event struct {
	Process int
	Type    string
	F       string
	Value   json.RawMessage
}

type action struct {
	isRead, isWrite, timedOut bool
	found, written            int
}

var register = porcupine.Model{
	Init: func() any { return unset },
	Step: func(state, input, _ any) (bool, any) {
		call := input.(action)
		switch {
		case call.isRead:
			return state.(int) == call.found, state
		case call.isWrite || state.(int) == call.found:
			return true, call.written
		default:
			return call.timedOut, state
		}
	},
}

func check(err error) {
	if err != nil {
		log.Print(err)
		os.Exit(255)
	}
}

func actionOf(completion event) action {
	call := action{isRead: completion.F == "read", isWrite: completion.F == "write", timedOut: completion.Type == "info"}
	call.found = unset
	switch completion.F {
	case "read":
		check(json.Unmarshal(completion.Value, &call.found))
	case "write":
		check(json.Unmarshal(completion.Value, &call.written))
	default:
		var pair [2]int
		check(json.Unmarshal(completion.Value, &pair))
		call.found, call.written = pair[0], pair[1]
	}
	return call
}

func main() {
	file, err := os.Open(os.Args[1])
	check(err)
	var operations []porcupine.Operation
	invoked := map[int]int64{}
	lines := bufio.NewScanner(file)
	for position := int64(0); lines.Scan(); position++ {
		var next event
		check(json.Unmarshal(lines.Bytes(), &next))
		switch next.Type {
		case "invoke":
			invoked[next.Process] = position
		case "ok":
			operations = append(operations, porcupine.Operation{Input: actionOf(next), Call: invoked[next.Process], Return: position})
		case "info":
			operations = append(operations, porcupine.Operation{Input: actionOf(next), Call: invoked[next.Process], Return: math.MaxInt64})
		}
	}
	check(lines.Err())
	if !porcupine.CheckOperations(register, operations) {
		os.Exit(1)
	}
}
