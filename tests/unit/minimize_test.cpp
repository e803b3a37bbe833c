#include "capture/minimize.hpp"

#include "base/json.hpp"
#include "generate.hpp"

namespace pawl {
namespace {

std::string minimized(const std::string& input, const StillFails& fails, bool json_only = false) {
  Minimization record;
  return minimize(input, fails, json_only, 600, record);
}

}  // namespace

TEST(Minimize, FindsScatteredBytes) {
  for_seeds(40, [](Dice& dice) {
    const std::string needed = "A" + dice.text(5, "ABC");
    std::string input;
    for (const char c : needed) input += dice.text(60, "ab\n") + c;
    const auto has_all = [&](std::string text) {
      std::erase_if(text, [](char c) { return c < 'A' || c > 'C'; });
      return text == needed;
    };
    EXPECT_EQ(minimized(input, has_all), needed);
  });
}

TEST(Minimize, EndsAtAFailureFromWhichNoByteCanGo) {
  for_seeds(60, [](Dice& dice) {
    const std::string input = dice.text(40, "ab\n[]1,");
    const auto fails = [&](const std::string& text) {
      return text == input || std::hash<std::string>()(text) % 3 == 0;
    };
    const std::string small = minimized(input, fails);
    EXPECT_TRUE(fails(small));
    for (std::size_t i = 0; i < small.size(); ++i) EXPECT_FALSE(fails(std::string(small).erase(i, 1)));
  });
}

TEST(Minimize, ATraceLosesItsIdleSteps) {
  for_seeds(10, [](Dice& dice) {
    Json steps = Json::array();
    for (const char* op : {"open", "fault"}) {
      for (std::size_t idle = dice.below(6); idle > 0; --idle) steps.push_back({{"op", "stat"}, {"n", dice.below(99)}});
      steps.push_back({{"op", op}, {"n", 7000 + dice.below(99)}, {"note", "ünused"}});
    }
    const auto fails = [](const std::string& text) {
      const Json trace = Json::parse(text).value("steps", Json::array());
      const auto open =
          std::find_if(trace.begin(), trace.end(), [](const Json& step) { return step.value("op", "") == "open"; });
      return std::any_of(open, trace.end(),
                         [](const Json& step) { return step.value("op", "") == "fault" && step.value("n", 0) > 5; });
    };
    EXPECT_EQ(minimized(pretty_json({{"steps", steps}}), fails, true),
              "{\"steps\":[{\"op\":\"open\"},{\"op\":\"fault\",\"n\":7}]}\n");
  });
}

TEST(Minimize, SaysWhenItsBudgetRanOut) {
  Minimization record;
  EXPECT_EQ(minimize(
                "abc", [](const std::string&) { return true; }, false, 0, record),
            "abc");
  EXPECT_TRUE(contains(record.stopped, "budget"));
}

}  // namespace pawl
