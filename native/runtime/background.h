// Starts the threads that the runtime owns.
#pragma once

#include <pthread.h>
#include <signal.h>

#include <exception>
#include <thread>

namespace rushlight {

// Runs `body` on a detached thread. Returns false if the system has no more threads, or no memory for one.
template <class Body>
bool start_in_background(const Body& body) {
  // The thread inherits this mask, which leaves signals such as Ctrl-C to Python's threads.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  bool started = true;
  try {
    std::thread(body).detach();
  } catch (const std::exception&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

}  // namespace rushlight
