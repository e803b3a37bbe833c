#include "targets/native/native_backend.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "targets/native/cpp_binding.hpp"
#include "targets/native/cpp_names.hpp"
#include "targets/native/native_subject.hpp"
#include "targets/native/receipt.hpp"

namespace pawl {
namespace {

ForkRequest request_for(const TestJob& job) {
  const Manifest& regression = *job.regression;
  const Strings name = split(regression.test.name, ".");
  const std::string& detector = regression.receipt.detector;
  return {.argument = fmt::format("--gtest_filter={0}.{1}:{0}.{1}/*:*/{0}.{1}/*:{0}/*.{1}:*/{0}/*.{1}", name.front(),
                                  name.back()),
          .record_blocks = true,
          .seed = job.seed,
          .detector = detector.empty() && regression.adopted() ? "expectation" : detector,
          .test = regression.test.name};
}

/// The jobs that one program runs.
struct Batch {
  ProgramSpec spec;
  std::vector<std::size_t> jobs;
};

class NativeBackend : public Backend {
 public:
  explicit NativeBackend(const Workspace& workspace) : workspace_(workspace) {}

  std::unique_ptr<Subject> open(const TargetConfig& target) override { return make_native_subject(workspace_, target); }

  [[nodiscard]] std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                  const Call& /*call*/) const override {
    const auto as_set = [](const Strings& list) { return compact_json(std::set(list.begin(), list.end())); };
    return {{"harness", as_set(target.harness)}, {"expected", as_set(target.expected)}};
  }

  std::vector<BoundTest> bind(const std::vector<const Manifest*>& regressions) override {
    CppBinder binder(workspace_);
    std::vector<BoundTest> bound(regressions.size());
    parallel_for(regressions.size(), workspace_.threads, [&](std::size_t i) {
      const Manifest& regression = *regressions[i];
      const auto target = workspace_.target_of("native", regression.target);
      const auto recorded = regression.binding.parts.find("test");
      try {
        bound[i] = binder.bind(regression.test, target ? target->harness : Strings(),
                               recorded == regression.binding.parts.end() ? "" : recorded->second);
      } catch (const Error& error) {
        bound[i].problem = error.what();
      }
    });
    return bound;
  }

  void run(const std::vector<TestJob>& jobs, const RunOptions& options, std::vector<TestRun>& runs) override {
    const std::vector<Batch> batches = batch(jobs);
    std::vector<ProgramSpec> specs;
    specs.reserve(batches.size());
    for (const auto& one : batches) specs.push_back(one.spec);
    NativeBuild build(workspace_);
    const std::vector<Program> programs = build.build(specs);
    Symbolizer symbols(build);
    for (std::size_t i = 0; i < batches.size() && !stop_; ++i) {
      if (programs[i].problem.empty()) {
        run_batch(batches[i], programs[i], symbols, jobs, options, runs);
        continue;
      }
      for (const std::size_t job : batches[i].jobs)
        runs[job].reason = Error(programs[i].problem, programs[i].hint).describe();
    }
  }

  Strings list_tests(const std::string& file) override {
    const CppSource source(workspace_.read(file).value_or(""));
    Strings names;
    for (const auto& declaration : source.declarations()) {
      if (std::string name = test_name_of(source, declaration); !name.empty() && !is_in(name, names))
        names.push_back(name);
    }
    return names;
  }

  std::string isolate(const std::string& file, const Strings& tests) override {
    std::string text = workspace_.read(file).value_or("");
    const CppSource source(text);
    CppBinder binder(workspace_);
    std::set<std::string> needed;
    for (const auto& test : tests) {
      for (const auto& [part, hash] : binder.bind({file, test}, {}, "").binding.value_or(Binding()).parts)
        needed.insert(part);
    }
    for (const auto& declaration : source.declarations()) {
      const std::string test = test_name_of(source, declaration);
      const Strings names = declared_names(source, declaration);
      const bool is_reached =
          std::ranges::any_of(names, [&](const std::string& name) { return needed.contains("helper " + name); });
      const bool instantiates = declaration.kind == Declaration::Kind::other &&
                                source.tokens()[declaration.begin].text.starts_with("INSTANTIATE_");
      const bool is_other_test = !test.empty() && !is_in(test, tests) && declaration.name != "TYPED_TEST_P";
      if (!is_other_test && (!instantiates || is_reached)) continue;
      // Blanked, not cut, so that line numbers stay.
      const std::size_t first = is_other_test ? start_of_test(declaration) : declaration.begin;
      const auto begin = text.begin() + static_cast<std::ptrdiff_t>(source.tokens()[first].begin);
      const auto end = text.begin() + static_cast<std::ptrdiff_t>(source.tokens()[declaration.end - 1].end);
      std::replace_if(
          begin, end, [](char c) { return c != '\n'; }, ' ');
    }
    return text;
  }

  std::optional<Outline> outline(const std::string& path, const std::string& text) override {
    if (!is_cpp_source(path)) return std::nullopt;
    const CppSource source(text);
    Outline outline;
    std::size_t done = 0;
    for (const auto& declaration : source.declarations()) {
      if (declaration.kind != Declaration::Kind::function) continue;
      const auto whole = source.slice(declaration.begin, declaration.end);
      // These can take effect without being called.
      const bool acts_while_compiling = std::ranges::any_of(whole,
                                                            [](const Token& token) {
                                                              return token.kind == Token::Kind::directive ||
                                                                     token == "constexpr" || token == "consteval";
                                                            }) ||
                                        is_in("auto", source.slice(declaration.begin, declaration.body));
      if (acts_while_compiling) continue;
      outline.rest += spell(source.slice(done, declaration.body));
      done = declaration.end;
      outline.functions.push_back({spell(source.slice(declaration.begin, declaration.body)) + declaration.scope,
                                   whole.front().line, whole.back().last_line, short_hash(spell(whole))});
    }
    outline.rest = short_hash(outline.rest + spell(source.slice(done, source.tokens().size())));
    return outline;
  }

 private:
  [[nodiscard]] std::vector<Batch> batch(const std::vector<TestJob>& jobs) const {
    std::vector<Batch> batches;
    std::map<std::string, std::size_t> by_program;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const Manifest& regression = *jobs[i].regression;
      const auto [entry, is_new] =
          by_program.try_emplace(regression.adopted() ? "/" + regression.test.file : regression.target, batches.size());
      if (is_new && regression.adopted())
        batches.push_back({{ProgramSpec::Role::adopted, workspace_.config.adopted}, {}});
      if (is_new && !regression.adopted())
        batches.push_back({{ProgramSpec::Role::tests, workspace_.config.target(regression.target)}, {}});
      batches[entry->second].jobs.push_back(i);
      batches[entry->second].spec.test_files.push_back(regression.test.file);
    }
    for (auto& one : batches) {
      const std::set<std::string> files(one.spec.test_files.begin(), one.spec.test_files.end());
      one.spec.test_files.assign(files.begin(), files.end());
    }
    return batches;
  }

  void run_batch(const Batch& batch, const Program& program, Symbolizer& symbols, const std::vector<TestJob>& jobs,
                 const RunOptions& options, std::vector<TestRun>& runs) {
    ForkServer server(program, batch.spec.target.memory_mb);
    const ForkedRun start = server.start();
    if (!start.served) {
      for (const std::size_t job : batch.jobs) {
        runs[job].reason = fmt::format("the test program ended with {} before main()\n{}", start.process.end.describe(),
                                       last_lines(start.process.err, 5));
      }
      return;
    }
    Coverage at_start;
    for (const auto& block : options.coverage ? start.blocks : std::vector<Address>())
      symbols.add_block(block, at_start);

    NativeReceipts receipts(program, batch.spec.target, symbols);
    const bool in_order = options.isolation == RunOptions::Isolation::one_process;
    parallel_for(batch.jobs.size(), in_order ? 1 : workspace_.threads, [&](std::size_t position) {
      if (stop_) return;
      show_progress(fmt::format("native job {} of {}", position + 1, batch.jobs.size()));
      const TestJob& job = jobs[batch.jobs[position]];
      TestRun& result = runs[batch.jobs[position]];
      const ForkedRun run = server.run(request_for(job), job.limit);
      try {
        result = receipts.read(*job.regression, run, options.observe);
      } catch (const Error& error) {
        result.reason = error.describe();
      }
      if (options.fail_fast && result.failure) stop_ = true;
      if (!options.coverage) return;
      result.coverage.lines_at_start = at_start.lines;
      for (const auto& block : run.blocks) symbols.add_block(block, result.coverage);
    });
  }

  const Workspace& workspace_;
  std::atomic<bool> stop_{false};
};

}  // namespace

std::unique_ptr<Backend> make_native_backend(const Workspace& workspace) {
  return std::make_unique<NativeBackend>(workspace);
}

}  // namespace pawl
