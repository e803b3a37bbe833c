#include "targets/python/python_backend.hpp"

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "targets/python/pytest_run.hpp"
#include "targets/python/python_subject.hpp"
#include "targets/python/scanning.hpp"

namespace pawl {
namespace {

Strings hooks_of(const TargetConfig& target, const Call& call) {
  const auto found = target.objects.find(call.callable.substr(0, call.callable.rfind('.')));
  if (found == target.objects.end()) return {};
  const ObjectConfig& hooks = found->second;
  Strings symbols{hooks.factory, hooks.setup, hooks.state_builder, hooks.teardown};
  append(symbols, hooks.scenarios);
  return symbols;
}

/// The modules and files of a finding's hooks. They are test support wherever they stand, unless in the product.
Strings support_of(const TargetConfig& target, const Call& call) {
  Strings symbols = hooks_of(target, call);
  symbols.push_back(split(call.property, "=").back());
  Strings modules;
  for (const auto& symbol : symbols) {
    const std::string module = split(symbol, ":").front();
    if (contains(symbol, ":") && split(module, ".").front() != split(target.module, ".").front())
      modules.push_back(module);
  }
  return modules;
}

class PythonBackend : public Backend {
 public:
  explicit PythonBackend(const Workspace& workspace) : workspace_(workspace) {}

  std::unique_ptr<Subject> open(const TargetConfig& target) override { return make_python_subject(workspace_, target); }

  [[nodiscard]] std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                  const Call& call) const override {
    const std::set<std::string> expected(target.expected.begin(), target.expected.end());
    std::map<std::string, std::string> settings{{"module", target.module},
                                                {"expected", join({expected.begin(), expected.end()}, " ")}};
    if (is_in(call.property, declared_properties(target, call.callable))) settings["properties"] = call.property;
    if (const Strings hooks = hooks_of(target, call); !hooks.empty()) settings["objects"] = join(hooks, " ");
    return settings;
  }

  std::vector<BoundTest> bind(const std::vector<const Manifest*>& regressions) override {
    std::vector<BoundTest> bound(regressions.size());
    parallel_for(regressions.size(), workspace_.threads, [&](std::size_t i) {
      if (is_untouched(regressions[i]->binding)) bound[i].binding = regressions[i]->binding;
    });
    Json requests = Json::array();
    std::vector<std::size_t> asked;
    for (std::size_t i = 0; i < regressions.size(); ++i) {
      if (bound[i].binding) continue;
      asked.push_back(i);
      requests.push_back(request_for(*regressions[i]));
    }
    if (asked.empty()) return bound;
    const Json answers = ask({{"op", "bind"}, {"tests", requests}})["tests"];
    for (std::size_t k = 0; k < asked.size(); ++k) {
      const Json& answer = answers.at(k);
      bound[asked[k]] = {.problem = answer.value("problem", ""),
                         .renamed_to = answer.value("renamed_to", ""),
                         .literals = answer.value("literals", Strings())};
      if (answer.contains("parts")) bound[asked[k]].binding = Binding{answer["parts"], answer["files"]};
    }
    return bound;
  }

  void run(const std::vector<TestJob>& jobs, const RunOptions& options, std::vector<TestRun>& runs) override {
    run_pytest_jobs(workspace_, jobs, options, runs);
  }

  Strings list_tests(const std::string& file) override { return ask({{"op", "list"}, {"file", file}}).at("names"); }

  std::string isolate(const std::string& file, const Strings& tests) override {
    Json request = request_for({.test = {file, ""}});
    request.update({{"op", "isolate"}, {"names", tests}});
    return ask(request).at("text");
  }

  std::optional<Outline> outline(const std::string& path, const std::string& text) override {
    if (!path.ends_with(".py")) return std::nullopt;
    const Json answer = ask({{"op", "outline"}, {"file", path}, {"text", text}});
    Outline outline{{}, answer.at("rest")};
    for (const Json& function : answer.at("functions")) {
      outline.functions.push_back(
          {function.at("name"), function.at("first_line"), function.at("last_line"), function.at("hash")});
    }
    return outline;
  }

  Tokens tokenize(const std::string& text) override {
    Tokens tokens;
    const Json answer = ask({{"op", "tokens"}, {"file", "the source"}, {"text", text}});
    for (const Json& one : answer.at("tokens")) {
      const Token::Kind kind = one.at(0) == "OP"       ? Token::Kind::symbol
                               : one.at(0) == "NUMBER" ? Token::Kind::number
                                                       : Token::Kind::word;
      tokens.push_back({kind, one.at(1), one.at(2), 0, one.at(2), one.at(3),
                        one.at(3).get<std::size_t>() + one.at(1).get<std::string>().size()});
    }
    return tokens;
  }

  Json ask(const Json& request) {
    if (!syntax_) {
      Json staged = Json::object();
      for (const auto& [path, text] : workspace_.staged) {
        if (path.ends_with(".py")) staged[path] = text;
      }
      syntax_.emplace(adapter_.emplace(workspace_).command("syntax", {{"staged", staged}}, workspace_.root, 1));
    }
    return require_answer(syntax_->ask(compact_json(request), 600));
  }

 private:
  /// Whether every file that the binding consulted has the same bytes. Then no interpreter needs to start.
  [[nodiscard]] bool is_untouched(const Binding& binding) const {
    return !binding.files.empty() && std::ranges::all_of(binding.files, [&](const auto& file) {
      const auto text = workspace_.read(file.first);
      return file.second == (text ? sha256(*text) : "");
    });
  }

  [[nodiscard]] Json request_for(const Manifest& regression) const {
    const TargetConfig target = workspace_.target_of("python", regression.target).value_or(TargetConfig());
    const auto recorded = regression.binding.parts.find("test");
    return {{"file", regression.test.file},
            {"name", regression.test.name},
            {"recorded", recorded == regression.binding.parts.end() ? "" : recorded->second},
            {"adopted", regression.adopted()},
            {"paths", import_paths(workspace_, target)},
            {"support", support_of(target, regression.call)}};
  }

  const Workspace& workspace_;
  std::optional<Adapter> adapter_;
  std::optional<WorkerPool> syntax_;
};

}  // namespace

std::unique_ptr<Backend> make_python_backend(const Workspace& workspace) {
  return std::make_unique<PythonBackend>(workspace);
}

Json read_coverage_data(const Workspace& workspace, const fs::path& file) {
  return PythonBackend(workspace).ask({{"op", "arcs"}, {"file", file}});
}

}  // namespace pawl
