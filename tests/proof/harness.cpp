#include "proof/harness.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace bitsieve::test {
namespace {

/// These tests sync tens of thousands of times, and none needs a disk to have done it.
[[maybe_unused]] const bool prefers_memory =
    ::access("/dev/shm", W_OK) == 0 && ::setenv("TMPDIR", "/dev/shm", /*replace=*/0) == 0;

std::uint64_t setting(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? 1 : std::stoull(text);
}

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

std::uint64_t rounds(std::uint64_t quick) { return quick * setting("BITSIEVE_PROOF_SCALE"); }

std::uint64_t seed() { return setting("BITSIEVE_PROOF_SEED"); }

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

std::size_t resources_held(const std::filesystem::path& folder) {
  std::size_t count = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(folder.filename().string()) != std::string::npos) ++count;
  }
  return count;
}

}  // namespace bitsieve::test
