#include "process.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

#include "command.hpp"

namespace bitsieve::cli {
namespace {

std::atomic<Pipeline*> running = nullptr;
std::atomic<int> interruption = 0;

void handle(int signal, void (*handler)(int), unsigned flags = 0) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  ::sigaction(signal, &action, nullptr);
}

bool is_ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void on_lost_page(int /*signal*/) {
  constexpr std::string_view message =
      "bitsieve: a file in use was cut short, or its disk failed or is full\n"
      "hint: replace a file in use with 'bitsieve copy' or mv, never with cp\n";
  std::ignore = ::write(STDERR_FILENO, message.data(), message.size());
  ::_exit(static_cast<int>(Exit::error));
}

void on_interruption(int signal) {
  interruption = signal;
  if (Pipeline* const pipeline = running) pipeline->stop();
}

}  // namespace

void prepare_process() {
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
  handle(SIGBUS, on_lost_page);
}

StopOnSignal::StopOnSignal(Pipeline& pipeline) {
  running = &pipeline;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup, and a shell that starts a job in the background, mean what they ignore.
    if (!is_ignored(signal)) handle(signal, on_interruption, SA_RESETHAND | SA_RESTART);
  }
}

StopOnSignal::~StopOnSignal() { running = nullptr; }

void die_if_interrupted() {
  if (interruption != 0) std::ignore = std::raise(interruption);
}

}  // namespace bitsieve::cli
