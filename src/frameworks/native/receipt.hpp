#pragma once

#include "frameworks/framework.hpp"
#include "trace/fork_server.hpp"
#include "trace/unit_checks.hpp"

namespace pawl {

/// Reads the runs of one test program: did the named test pass, reach its target, and have its detector?
class NativeReceipts {
 public:
  NativeReceipts(const Program& program, const TargetConfig& target, const Layout& layout, Symbolizer& symbols)
      : compiler_(program.tools.family),
        root_(program.root),
        target_(target),
        layout_(layout),
        symbols_(symbols),
        units_(program) {}

  RunFacts read(const TestSpec& regression, const ForkedRun& run, bool observe);

 private:
  struct Trace;

  [[nodiscard]] Trace gather(const TestSpec& regression, const ForkedRun& run) const;
  Receipt observed(const Trace& trace, const std::optional<Signature>& failure);
  [[nodiscard]] std::string why_redirected(const Trace& trace) const;
  std::string why_blind(const Trace& trace);
  [[nodiscard]] std::string why_assertion_is_off(const Trace& trace) const;

  /// The functions in which the bug would be today.
  [[nodiscard]] std::vector<const Symbolizer::Place*> home_of(const Trace& trace, const Signature& bug) const;

  /// The ways in which this run was exempt from the detector.
  Strings opt_outs(const Trace& trace, const Signature& bug, const std::string& detector);

  /// The -D options of the executed code that its conditions depend on.
  Strings deciding_defines(const Trace& trace);
  std::string why_compiled_out(const Trace& trace);

  std::string compiler_;
  fs::path root_;
  const TargetConfig& target_;
  const Layout& layout_;
  Symbolizer& symbols_;
  UnitChecks units_;
};

}  // namespace pawl
