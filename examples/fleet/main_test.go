package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/testserver"
)

func TestWithoutTemporalItLoadsHere(t *testing.T) {
	s := site{T: t, dir: t.TempDir()}
	s.start("run").exits(0)
	if got := s.files("fleet-target"); len(got) != 3 || !strings.HasPrefix(got["orders/1001.txt"], "Order 1001") {
		t.Errorf("the target has %q", got)
	}
	s.start("worker").says("needs --temporal").exits(2)
	s.start("run", "--temporal", "http://localhost").says("give a host and a port").exits(2)
}

const fileSize = 128 << 10

// withFiles gives the site n files to copy from "from" to "to".
func (s site) withFiles(n int) site {
	s.must(os.Mkdir(filepath.Join(s.dir, "from"), 0o755))
	for i := range n {
		text := strings.Repeat(fmt.Sprintf("%07d\n", i), fileSize/8)
		s.must(os.WriteFile(filepath.Join(s.dir, "from", fmt.Sprintf("%03d.bin", i)), []byte(text), 0o644))
	}
	s.flags = append(s.flags, "--from", "from", "--to", "to")
	return s
}

// sameAsLocal holds the target and the balance against a local load's, and
// then checks that a rollback owns every file.
func (s site) sameAsLocal() {
	s.Helper()
	local := s
	local.flags = slices.Concat(s.flags, []string{"--to", "local", "--work", "local-work"})
	local.start("run").exits(0)
	if got, want := s.files("to"), s.files("local"); !maps.Equal(got, want) {
		s.Fatalf("the target has %q, and a local load's %q", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
	if got, want := s.balance(0), local.balance(0); !reflect.DeepEqual(got, want) {
		s.Fatalf("the balance is %+v, and a local load's %+v", got, want)
	}
	s.start("rollback", "--yes").exits(0)
	if left := s.files("to"); len(left) > 0 {
		s.Fatalf("the rollback left %q", slices.Sorted(maps.Keys(left)))
	}
}

func TestFleet(t *testing.T) {
	address := testserver.Temporal(t)
	// These mostly wait, so they all run at once, whatever the number of cores.
	done := make(chan bool)
	for name, test := range scenarios {
		go func() {
			done <- t.Run(name, func(t *testing.T) {
				test(site{T: t, dir: t.TempDir(), flags: []string{"--task-queue", name}}, "--temporal="+address)
			})
		}()
	}
	for range scenarios {
		<-done
	}
}

var scenarios = map[string]func(s site, temporal string){
	"the sample": func(s site, temporal string) {
		worker := s.start("worker", temporal)
		s.start("run", temporal).exits(0)
		s.start("verify", "--deep", temporal).exits(0)
		if log := worker.interrupt().exits(0); strings.Count(log, "\n") > 3 || !strings.Contains(log, "handed back: 2.") {
			s.Errorf("want only the start, the interrupt, and an end after two batches:\n%s", log)
		}
		if got := s.balance(0); got.Loaded != 3 || len(s.files("fleet-target")) != 3 {
			s.Errorf("the balance is %+v", got)
		}
	},

	"a worker and then the coordinator are killed": func(s site, temporal string) {
		s = s.withFiles(60)
		var workers []*process
		for range 3 {
			workers = append(workers, s.start("worker", temporal, "--bwlimit", "256K").says("serves"))
		}
		coordinator := s.start("run", temporal)
		before := s.reach(6)
		workers[0].kill()
		if s.reach(before+6) == 60 {
			s.Fatal("the load was over too soon")
		}
		coordinator.kill()
		s.start("run", temporal).exits(0)
		s.sameAsLocal()
	},

	"a dead worker's batches move": func(s site, temporal string) {
		s = s.withFiles(16)
		worker := s.start("worker", temporal, "--bwlimit", "256K")
		coordinator := s.start("run", temporal)
		s.reach(1)
		worker.kill()
		s.start("worker", temporal)
		coordinator.exits(0)
		s.sameAsLocal()
	},

	"a worker that is stopped hands back": func(s site, temporal string) {
		s = s.withFiles(24)
		worker := s.start("worker", temporal, "--bwlimit", "256K")
		coordinator := s.start("run", temporal)
		s.reach(2)
		worker.interrupt().exits(0)
		coordinator.says("There is no worker")
		s.start("worker", temporal)
		coordinator.exits(0)
		s.sameAsLocal()
	},

	"an interrupt keeps every receipt, and the rest loads here": func(s site, temporal string) {
		s = s.withFiles(40)
		s.start("worker", temporal, "--bwlimit", "256K")
		coordinator := s.start("run", temporal)
		s.reach(3)
		coordinator.interrupt().says("interrupted").exits(1)
		time.Sleep(2 * time.Second)
		if loaded, there := s.balance(3).Loaded, len(s.files("to")); int(loaded) != there || there == 40 {
			s.Fatalf("%d records have a receipt, and the target has %d files of 40", loaded, there)
		}
		if log := s.start("run").exits(0); strings.Contains(log, "wait for the fleet") {
			s.Errorf("batches were left out:\n%s", log)
		}
		s.sameAsLocal()
	},

	"the batches of a killed coordinator never start": func(s site, temporal string) {
		s = s.withFiles(8)
		s.start("run", temporal).says("There is no worker").kill()
		s.start("run").says("wait for the fleet").exits(0)
		s.sameAsLocal()
		worker := s.start("worker", temporal).says("serves")
		time.Sleep(5 * time.Second)
		if log := worker.interrupt().exits(0); strings.Contains(log, "handed back: 0.") || len(s.files("to")) > 0 {
			s.Errorf("after the rollback the target has %d files, and the worker says:\n%s", len(s.files("to")), log)
		}
	},

	"a worker for another target is refused": func(s site, temporal string) {
		s = s.withFiles(4)
		s.start("worker", temporal, "--to", "elsewhere").says("serves")
		s.start("run", temporal).says("is refused", "elsewhere", "There is no worker").interrupt().exits(1)
		if n := len(s.files("to")) + len(s.files("elsewhere")); n > 0 {
			s.Errorf("%d files were written", n)
		}
		if log := s.start("run").exits(0); strings.Contains(log, "wait for the fleet") {
			s.Errorf("batches were left out:\n%s", log)
		}
	},

	"wrong credentials give one message": func(s site, temporal string) {
		server := testserver.Versitygw(s)
		s = s.withFiles(12)
		s.env = server.Env()
		s.flags = append(s.flags, "--to", "s3://"+server.Bucket(s)+"?endpoint="+server.Endpoint)
		wrong := s
		wrong.env = append(server.Env(), "AWS_SECRET_ACCESS_KEY=not-the-secret")
		worker := wrong.start("worker", temporal)
		log := s.start("run", temporal).says("the worker on", "credentials").exits(1)
		workerLog := worker.interrupt().exits(0)
		if strings.Count(log, "Error") != 1 || strings.Count(workerLog, "Error") != 1 || s.balance(3).Pending != 12 {
			s.Errorf("want one error each, and every record pending:\n%s\n%s", log, workerLog)
		}
		s.start("worker", temporal)
		s.start("run", temporal).exits(0)
	},

	"a wrong namespace or address is named": func(s site, temporal string) {
		notTemporal := "--temporal=" + strings.TrimPrefix(testserver.FakeS3(s).Endpoint, "http://")
		for _, command := range []string{"run", "worker"} {
			s.start(command, temporal, "--namespace", "absent").says(`no namespace "absent"`).exits(1)
			s.start(command, notTemporal).says("cannot reach Temporal at 127.0.0.1").exits(1)
		}
	},
}
