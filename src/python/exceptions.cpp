#include "python/exceptions.hpp"

#include "failure/signatures.hpp"

namespace pawl {

Signature exception_signature(const Json& failure, const Call& call, const Strings& skip_frames) {
  // What a hand-written test saw is the exception that reached it.
  if (failure.contains("cause") && !call.callable.empty()) {
    Json wrapper = failure;
    wrapper.erase("cause");
    Signature signature = exception_signature(failure["cause"], call, skip_frames);
    signature.coarser = {exception_signature(wrapper, call, skip_frames)};
    return signature;
  }
  const std::string message = failure.at("message");
  if (constexpr std::string_view broken = "property broken: ";
      failure.at("assertion") == true && message.starts_with(broken)) {
    const std::string property = message.substr(broken.size());
    Signature signature{FailureKind::property, split(property, "=").front(), property + " does not hold", "", 0,
                        call.callable};
    signature.seal(property);
    return signature;
  }
  // Generated tests turn a hang and os._exit() into ordinary failures.
  if (message == "the hang is back") return death_signature({Termination::Kind::timed_out}, call);
  if (constexpr std::string_view exits = "the process would exit with "; message.starts_with(exits)) {
    return death_signature(
        {Termination::Kind::exited, static_cast<int>(std::strtol(&message[exits.size()], nullptr, 10))}, call);
  }
  FailureReport report{failure.at("assertion") == true ? FailureKind::assertion : FailureKind::exception,
                       failure.at("type"),
                       message,
                       "",
                       {{}}};
  for (const Json& frame : failure.at("frames")) {
    report.stacks[0].push_back({frame.at("file"), frame.at("line"), 0, frame.at("function"), frame.at("statement")});
  }
  Signature signature = failure_signature(
      report, [](Frame&) { return true; }, skip_frames);
  if (signature.file.empty()) {
    signature.function = call.callable;
    signature.seal(mask_values(signature.message));
  }
  return signature;
}

Signature death_signature(const Termination& end, const Call& call) {
  Signature signature = failure_signature(end, "");
  signature.function = call.callable;
  signature.seal("");
  return signature;
}

}  // namespace pawl
