#include "support/processes.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

namespace bitsieve::test {
namespace {

[[noreturn]] void run_as_child(const std::function<void()>& body) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "in a child: %s\n", error.what());
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

void ensure(bool condition, const std::string& claim) {
  if (!condition) throw std::logic_error("not true: " + claim);
}

void wait_until(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!condition()) {
    ensure(std::chrono::steady_clock::now() < deadline, "what was awaited came within a minute");
    std::this_thread::sleep_for(200us);
  }
}

Child::Child(const std::function<void()>& body) : id_(::fork()) {
  ensure(id_ != -1, "fork succeeds");
  if (id_ == 0) run_as_child(body);
}

Child::Child(Child&& other) noexcept : id_(std::exchange(other.id_, 0)) {}

Child::~Child() {
  if (id_ == 0) return;
  ::kill(id_, SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

Exit Child::wait() {
  int status = 0;
  ensure(id_ != 0 && ::waitpid(std::exchange(id_, 0), &status, 0) > 0, "the child is awaited once");
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) return Exit::killed;
  return status == 0 ? Exit::success : Exit::failure;
}

Exit Child::kill() {
  if (id_ != 0) ::kill(id_, SIGKILL);
  return wait();
}

void die() {
  ::raise(SIGKILL);
  std::abort();
}

bool all_succeed(unsigned processes, const std::function<void(unsigned)>& body) {
  const Shared<pthread_barrier_t> start;
  pthread_barrierattr_t attributes;
  ::pthread_barrierattr_init(&attributes);
  ::pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  ::pthread_barrier_init(&*start, &attributes, processes);

  std::vector<Child> children;
  children.reserve(processes);
  for (unsigned number = 0; number < processes; ++number) {
    children.emplace_back([&] {
      ::pthread_barrier_wait(&*start);
      body(number);
    });
  }
  bool succeeded = true;
  for (Child& child : children) succeeded &= child.wait() == Exit::success;
  return succeeded;
}

}  // namespace bitsieve::test
