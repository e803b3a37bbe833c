#include "build/wrapped_tree.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "base/templates.hpp"
#include "build/builder.hpp"
#include "build/cmake_tree.hpp"
#include "build/compile_log.hpp"
#include "build/harness.hpp"
#include "build/support.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

using Role = ProgramSpec::Role;

class WrappedTree {
 public:
  WrappedTree(const Workspace& tree, const Copy& copy, const ProgramSpec& spec)
      : tree_(tree),
        copy_(copy),
        spec_(spec),
        target_(spec.target),
        tools_(spec.toolchain()),
        support_(copy.folder() / "support"),
        program_{.cwd = copy.root(), .build = support_, .tools = tools_, .root = copy.root(), .folder = copy.folder()} {
  }

  Program make() {
    build_once(copy_, toolchain_key(tools_), [this] { run_projects_build(); });
    try {
      if (spec_.is_projects_own()) {
        make_meson_programs();
      } else if (target_.program.empty()) {
        link_harness();
      } else {
        find_scripts_program();
      }
    } catch (const Error& error) {
      program_.problem = error.what();
      program_.hint = error.hint();
    }
    write_file(support_ / "compile_commands.json",
               compact_json(compile_commands(read_compile_log(compile_log_of(program_)))));
    return program_;
  }

 private:
  [[nodiscard]] bool is_for_fuzzing() const { return spec_.role == Role::fuzz; }
  [[nodiscard]] std::string quoted(const char* file) const { return shell_quote((support_ / file).native()); }

  [[nodiscard]] Environment environment() const {
    const std::string flags = (target_.program.empty() ? " " : " -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION ") +
                              tools_.link_flags.substr(0, tools_.link_flags.find(' '));
    Environment env = build_environment();
    // A compiler's path may hold a space, which no Makefile would survive; its name on PATH cannot.
    env.insert({{"CC", "cc"},
                {"CXX", "c++"},
                {"PATH", (support_ / "bin").string() + ":" + env_value("PATH")},
                {"CFLAGS", env_value("CFLAGS") + flags},
                {"CXXFLAGS", env_value("CXXFLAGS") + flags},
                {"LIB_FUZZING_ENGINE", "-fsanitize=fuzzer"},
                {"FUZZING_ENGINE", "libfuzzer"},
                {"SANITIZER", target_.sanitizers.empty() ? "none" : target_.sanitizers.front()},
                {"SRC", support_ / "src"},
                {"WORK", support_ / "work"},
                {"OUT", support_ / "out"},
                {"PWD", copy_.root()}});
    return env;
  }

  /// What gives a program that asks for libFuzzer its main().
  [[nodiscard]] std::string engine_flags() const {
    return is_for_fuzzing() ? "-fsanitize=fuzzer -Wl,--wrap=LLVMFuzzerTestOneInput -lstdc++"
                            : "-rdynamic -ldl -lstdc++";
  }

  void write_wrappers() const {
    const std::string runtime = fmt::format("{} {} -Wl,--wrap=main,--export-dynamic-symbol=__sanitizer_cov_trace_pc",
                                            quoted("server.o"), quoted("provoke.o"));
    for (const std::string name : {"cc", "gcc", "clang", "c++", "g++", "clang++"}) {
      const Json values{{"path", shell_quote(env_value("PATH"))},
                        {"compiler", name.ends_with("++") ? tools_.cxx : tools_.cc},
                        {"compile_flags", tools_.compile_flags},
                        {"link_flags", tools_.link_flags},
                        {"log", quoted("log")},
                        {"cached", quoted("cached.sh") + " " +
                                       shell_quote((tree_.cache() / "objects" / toolchain_key(tools_)).native())},
                        {"runtime", is_for_fuzzing() ? "" : runtime},
                        {"engine", quoted("engine.o")},
                        {"engine_flags", engine_flags()}};
      write_state(support_ / "bin" / name,
                  {render_template("native/compiler.sh.mustache", values), FileState::Kind::program});
    }
  }

  void shell(const std::string& line) const {
    const Completed done = run({{"/bin/sh", "-c", line}, copy_.root(), environment()});
    if (done.end.clean()) return;
    throw Error("the build failed:\n" + first_error(done, copy_.root()),
                fmt::format(R"(mend the code, or the target's "link", "sources" and "flags" in {})", config_file));
  }

  /// The target's flags that apply to a source file, or to linking.
  [[nodiscard]] std::string flags_for(const std::string& source) const {
    std::string flags;
    for (const auto& flag : target_.flags) {
      const bool is_for_linker = flag.starts_with("-l") || flag.starts_with("-Wl,");
      const bool is_other_language = flag.starts_with("-std=") && contains(flag, "++") == source.ends_with(".c");
      if (source.empty() ? !flag.starts_with("-std=") : !is_for_linker && !is_other_language)
        flags += " " + shell_quote(flag);
    }
    return flags;
  }

  void compile_engine() const {
    const char* source = is_for_fuzzing() ? "native/fuzz.cpp.mustache" : "native/probe.cpp.mustache";
    write_file(support_ / "engine.cpp", render_template(source, harness_values(tree_, target_)));
    const std::string beside_harness =
        target_.harness.empty() ? "." : (fs::path(".") / target_.harness.front()).parent_path();
    shell(fmt::format("c++ -fPIC -I{} -I{}{} -c {} -o {}", quoted(""), shell_quote(beside_harness), flags_for(".cpp"),
                      quoted("engine.cpp"), quoted("engine.o")));
  }

  /// A script expects the project, and files that its Dockerfile copies, under $SRC by names of its own.
  void link_script_sources() const {
    static const RE2 below_sources(R"(\$\{?SRC\}?"?/([\w.+-]+))");
    const auto link = [&](const std::string& name, const fs::path& path) {
      if (!fs::is_symlink(support_ / "src" / name) && !name.starts_with('.'))
        fs::create_symlink(path, support_ / "src" / name);
    };
    for (const auto& word : target_.build) {
      const fs::path script = copy_.root() / word;
      const std::string text = word.size() < 200 && fs::is_regular_file(script) ? read_file(script) : "";
      re2::StringPiece rest(text);
      for (std::string name; RE2::FindAndConsume(&rest, below_sources, &name);)
        link(name, fs::is_regular_file(script.parent_path() / name) ? script.parent_path() / name : copy_.root());
    }
    link(tree_.root.filename(), copy_.root());
  }

  void start_afresh() const {
    fs::remove_all(support_);
    for (const char* folder : {"log", "src", "work", "out"}) fs::create_directories(support_ / folder);
    write_support_files(support_);
    write_wrappers();
    link_script_sources();
    if (!is_for_fuzzing()) {
      shell(
          fmt::format("PATH={} {} -O2 -w -fPIC -fno-exceptions -fno-threadsafe-statics -c {} -o {} && "
                      "c++ -fPIC -fno-exceptions -c {} -o {}",
                      shell_quote(env_value("PATH")), tools_.cxx, quoted("server.cpp"), quoted("server.o"),
                      quoted("provoke.cpp"), quoted("provoke.o")));
    }
    if (!target_.program.empty()) compile_engine();
  }

  void run_projects_build() const {
    Command build{.argv = target_.build, .env = environment()};
    start_afresh();
    if (tree_.threads > 1 && !spec_.is_projects_own()) {
      try {
        Command parallel = build;
        parallel.env["MAKEFLAGS"] = fmt::format("-j{}", tree_.threads);
        return run_build(copy_, target_.name, parallel);
      } catch (const Error&) {
        // Not every Makefile is fit for that.
        copy_.discard_outputs();
        start_afresh();
      }
    }
    run_build(copy_, target_.name, build);
  }

  void link_harness() {
    show_progress("building the harness of " + target_.name);
    program_.file = support_ / "out" / target_.name;
    compile_engine();
    Strings sources = target_.harness;
    append(sources, target_.sources);
    std::string inputs;
    for (const auto& source : sources) {
      const std::string object = shell_quote((support_ / "work" / (short_hash(source) + ".o")).native());
      shell(fmt::format("{}{} -c {} -o {}", source.ends_with(".c") ? "cc" : "c++", flags_for(source),
                        shell_quote((copy_.root() / source).native()), object));
      inputs += object + " ";
    }
    inputs += "-Wl,--start-group";
    for (const auto& library : target_.link) {
      const fs::path file = copy_.root() / library;
      const bool is_name =
          !library.starts_with('-') && !fs::exists(file) && !contains(library, "/") && !file.has_extension();
      inputs += " " + shell_quote(is_name ? "-l" + library : library.starts_with('-') ? library : file.string());
      if (contains(library, ".so")) inputs += " " + shell_quote("-Wl,-rpath," + file.parent_path().string());
    }
    shell(fmt::format("c++ -fsanitize=fuzzer {} -Wl,--end-group{} -pthread -o {}", inputs, flags_for(""),
                      shell_quote(program_.file.native())));
  }

  void find_scripts_program() {
    program_.file = support_ / "out" / target_.program;
    if (fs::is_regular_file(program_.file)) return;
    Strings made;
    for (const auto& entry : fs::directory_iterator(support_ / "out")) made.push_back(entry.path().filename());
    throw Error(fmt::format("the build left no {} in $OUT", target_.program), suggest(target_.program, made));
  }

  [[nodiscard]] Json meson_info(const std::string& topic) const {
    const fs::path file = copy_.root() / meson_folder / "meson-info" / ("intro-" + topic + ".json");
    return parse_json(read_file(file), file.native());
  }

  /// Many projects build their tests only when an option says so.
  void switch_on_meson_tests() const {
    std::string options;
    for (const Json& option : meson_info("buildoptions")) {
      const std::string name = option.at("name");
      const bool is_off = option.at("value") == false || option.at("value") == "disabled";
      if (is_off && option.at("section") == "user" && switches_on(replace_all(name, "-", "_"), test_options))
        options += " " + shell_quote("-D" + name + (option.at("value") == false ? "=true" : "=enabled"));
    }
    if (!options.empty())
      shell(fmt::format("meson setup --reconfigure{} {} {} >&2", options, meson_folder,
                        shell_quote(target_.build.back())));
  }

  /// Returns what has to be built for them.
  std::string add_all_meson_tests() {
    const auto tests = meson_info("tests").get<std::vector<Json>>();
    for (const auto& [name, members] : group_by(tests, [](const Json& test) { return optional_text(test, "name"); })) {
      if (members.size() == 1) program_.tests.push_back(name);
      for (const Json& test : pick(tests, members.size() == 1 ? Positions() : members)) {
        const std::string suite = split(test.at("suite").at(0).get<std::string>(), ":").back();
        const std::string label = fmt::format("{} ({})", name, suite);
        if (program_.namesakes.try_emplace(label, name, suite).second) program_.tests.push_back(label);
      }
    }
    return contains(read_file(copy_.root() / meson_folder / "build.ninja"), "meson-test-prereq")
               ? " all meson-test-prereq"
               : " all";
  }

  void make_meson_programs() {
    const fs::path build = copy_.root() / meson_folder;
    program_.cwd = build;
    program_.test_tool = Program::TestTool::meson;
    if (meson_info("tests").empty() ||
        (spec_.role != Role::suite && !contains(compact_json(meson_info("targets")), spec_.test_files.front())))
      switch_on_meson_tests();
    std::string wanted = spec_.role == Role::suite ? add_all_meson_tests() : "";
    for (const Json& target : wanted.empty() ? meson_info("targets") : Json::array()) {
      Strings sources;
      for (const Json& group : target.at("target_sources")) append(sources, group.value("sources", Strings()));
      if (target.at("type") != "executable" || !is_in((copy_.root() / spec_.test_files.front()).native(), sources))
        continue;
      const fs::path file = target.at("filename").front().get<std::string>();
      if (!program_.file.empty() && spec_.role != Role::program) break;
      program_.file = file;
      wanted += " " + shell_quote(file.lexically_relative(build).native());
      for (const auto& source : sources) program_.own_inputs.push_back(relative_to(copy_.root(), source).value_or(""));
      for (const Json& test : meson_info("tests")) {
        if (!is_in(file.native(), test.at("cmd").get<Strings>()) &&
            !is_in(target.at("id"), test.value("depends", Json::array())))
          continue;
        if (test.at("workdir").is_string()) program_.cwd = test["workdir"].get<std::string>();
        for (const auto& variable : test.at("env").items())
          program_.environment.try_emplace(variable.key(), variable.value().get<std::string>());
        program_.tests.push_back(test.at("name"));
      }
    }
    if (wanted.empty()) throw Error("no executable of the Meson project compiles the test's file", "add it to one");
    show_progress("building" + wanted);
    shell(fmt::format("ninja -j {} -C {}{} >&2", tree_.threads, meson_folder, wanted));
  }

  const Workspace& tree_;
  const Copy& copy_;
  const ProgramSpec& spec_;
  const TargetConfig& target_;
  Toolchain tools_;
  fs::path support_;
  Program program_;
};

}  // namespace

Program build_with_wrapper(const Workspace& tree, const Copy& copy, const ProgramSpec& spec) {
  return WrappedTree(tree, copy, spec).make();
}

}  // namespace pawl
