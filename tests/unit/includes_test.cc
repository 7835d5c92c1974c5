#include <gtest/gtest.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/core/includes/bundle.h"

namespace yonder::core {
namespace {

// Runs each test in an empty working directory of its own.
class IncludesTest : public testing::Test {
 protected:
  using Paths = std::vector<std::string>;

  void SetUp() override {
    folder_ = testing::TempDir() + "yonder-includes-XXXXXX";
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(previous_folder_);
    std::filesystem::remove_all(folder_);
  }

  static void Write(const std::string& path, const std::string& content = "") {
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    std::ofstream(path, std::ios::binary) << content;
  }

  static SourceBundle Bundle(const std::string& source, const std::string& options = "",
                             const std::vector<SourceFile>& embedded = {}) {
    Result<SourceBundle> bundle = BundleIncludes(source, options, embedded);
    EXPECT_TRUE(bundle.ok()) << bundle.status().message();
    return bundle.ok() ? *bundle : SourceBundle();
  }

  // The user's path of each shipped header, from its first line.
  static Paths Origins(const SourceBundle& bundle) {
    const size_t begin = std::string("#line 1 \"").size();
    Paths paths;
    for (const SourceFile& header : bundle.headers) {
      paths.push_back(header.content.substr(begin, header.content.find("\"\n") - begin));
    }
    return paths;
  }

  static std::string LastLine(const std::string& text) { return text.substr(text.rfind('\n') + 1); }

  static bool Contains(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
  }

  // What `text` expands to, read from the error for the missing file of that name.
  static std::string Expansion(const std::string& defines, const std::string& text) {
    const std::string line =
        LastLine(Bundle("#define Q(...) #__VA_ARGS__\n#define S(...) Q(__VA_ARGS__)\n" + defines +
                        "\n#include S(" + text + ")")
                     .source);
    const size_t begin = line.find('\'') + 1;
    return line.substr(begin, line.find("' file not found") - begin);
  }

  // Defines M0, which expands to 2^40 tokens.
  static std::string DoublingMacros() {
    std::string defines;
    for (int i = 0; i < 40; ++i) {
      const std::string next = " M" + std::to_string(i + 1);
      absl::StrAppend(&defines, "#define M", i, next, next, "\n");
    }
    return defines;
  }

  const std::filesystem::path previous_folder_ = std::filesystem::current_path();
  std::string folder_;
};

TEST_F(IncludesTest, LeavesASourceWithoutIncludesUnchanged) {
  for (const std::string source : {"", "#define A 1\r\nkernel void f() {}", "// #include <a>\n"}) {
    const SourceBundle bundle = Bundle(source, "-DB  -w");
    EXPECT_EQ(bundle.source, source);
    EXPECT_EQ(bundle.options, "-DB  -w");
    EXPECT_EQ(bundle.headers.size(), 0u);
  }
}

TEST_F(IncludesTest, FollowsAndRemovesEveryFormOfFolderOption) {
  Write("a b/x.h");
  for (const std::string option :
       {R"(-I "a b")", R"(-I"a b")", R"("-Ia b")", R"(-Ia\ b)", R"(-I a\ b)", "-I'a b'"}) {
    const SourceBundle bundle = Bundle("#include <x.h>", "-w " + option + " -DA=\"1  -I2\"");
    EXPECT_EQ(Origins(bundle), Paths{"a b/x.h"}) << option;
    EXPECT_EQ(bundle.options, "-w  -DA=\"1  -I2\"") << option;
  }
  EXPECT_EQ(Bundle("", "-Io'brien -w -I o'neil -I").options, " -w  ");
}

TEST_F(IncludesTest, ShipsNestedHeadersUnderTheirOriginalNames) {
  Write("lib/a.h", "#include \"b.h\"\nint a;\n");
  Write("lib/b.h", "\xEF\xBB\xBFint b;");
  const SourceBundle bundle = Bundle("#include \"lib/a.h\"\nint c;\n");
  EXPECT_EQ(bundle.source, "#include \"yonder-0.h\"\nint c;\n");
  ASSERT_EQ(bundle.headers.size(), 2u);
  EXPECT_EQ(bundle.headers[0].name, "yonder-0.h");
  EXPECT_EQ(bundle.headers[0].content, "#line 1 \"lib/a.h\"\n#include \"yonder-1.h\"\nint a;\n");
  EXPECT_EQ(bundle.headers[1].name, "yonder-1.h");
  EXPECT_EQ(bundle.headers[1].content, "#line 1 \"lib/b.h\"\nint b;");
}

TEST_F(IncludesTest, EscapesTheOriginalName) {
  Write("a\"b\\c.h");
  EXPECT_EQ(Origins(Bundle("#include <a\"b\\c.h>")), Paths{R"(a\"b\\c.h)"});
}

TEST_F(IncludesTest, SearchesInTheCompilersOrder) {
  for (const char* path : {"x.h", "one/x.h", "two/x.h", "only.h"}) Write(path);
  Write("two/a.h", "#include \"x.h\"\n#include \"only.h\"");
  const std::string options = "-Ione -I two";
  EXPECT_EQ(Origins(Bundle("#include \"x.h\"", options)), Paths{"x.h"});
  EXPECT_EQ(Origins(Bundle("#include <x.h>", options)), Paths{"one/x.h"});
  EXPECT_EQ(Origins(Bundle("#include <a.h>", options)), (Paths{"two/a.h", "two/x.h", "only.h"}));
  EXPECT_EQ(Origins(Bundle("#include <" + folder_ + "/x.h>", options)), Paths{folder_ + "/x.h"});
}

TEST_F(IncludesTest, IncludeNextResumesTheSearch) {
  Write("one/x.h", "#include_next <x.h>");
  Write("two/x.h");
  EXPECT_EQ(Origins(Bundle("#include <x.h>", "-Ione -Itwo")), (Paths{"one/x.h", "two/x.h"}));
}

TEST_F(IncludesTest, PrefersEmbeddedHeadersAndFindsTheirNeighbours) {
  Write("lib/a.h", "disk");
  const SourceBundle bundle = Bundle(
      "#include \"lib/a.h\"", "-I.",
      {{"lib/a.h", "#include \"../b.h\""}, {"b.h", "first"}, {"b.h", "second"}, {"unused.h", ""}});
  ASSERT_EQ(Origins(bundle), (Paths{"lib/a.h", "b.h"}));
  EXPECT_EQ(LastLine(bundle.headers[1].content), "first");
}

TEST_F(IncludesTest, ShipsAFileOnceThroughCyclesAndLinks) {
  Write("a.h", "#pragma once\n#include \"./a.h\"");
  std::filesystem::create_symlink("a.h", "link.h");
  const SourceBundle bundle = Bundle("#include <a.h>\n#include <link.h>");
  EXPECT_EQ(bundle.source, "#include \"yonder-0.h\"\n#include \"yonder-0.h\"");
  ASSERT_EQ(bundle.headers.size(), 1u);
  EXPECT_EQ(LastLine(bundle.headers[0].content), "#include \"yonder-0.h\"");
}

TEST_F(IncludesTest, SeesAnEditedHeader) {
  for (const std::string content : {"old", "new"}) {
    Write("a.h", content);
    EXPECT_EQ(LastLine(Bundle("#include <a.h>").headers.at(0).content), content);
  }
}

TEST_F(IncludesTest, PassesOverFoldersAndPipes) {
  Write("one/a.h/inner.h");
  ASSERT_EQ(mkfifo("one/b.h", 0600), 0);
  Write("a.h");
  Write("b.h");
  EXPECT_EQ(Origins(Bundle("#include <a.h>\n#include <b.h>", "-Ione")), (Paths{"a.h", "b.h"}));
}

TEST_F(IncludesTest, RewritesOddlyWrittenIncludesOnTheSameLines) {
  Write("d/a.h");
  const std::string include = "#include \"yonder-0.h\"\n";
  const std::pair<std::string, std::string> cases[] = {
      {"\xEF\xBB\xBF  #  include<d/a.h>\r\nx\r\n", "\xEF\xBB\xBF  " + include + "x\r\n"},
      {"#inc\\\nlude \\ \r\n\"d/a.h\"\nx", include + "\n\nx"},
      {"/* a\n */ # /**/ include <d//a.h> /* b\n */\nx", "/* a\n */ " + include + "\nx"},
      {"s = \"\\\"/*\";\n#include <d/a.h> // c\n", "s = \"\\\"/*\";\n" + include},
      {"don't\n%:include <d/a.h>\n?\?=include <d/a.h>\n", "don't\n" + include + include},
  };
  for (const auto& [source, expected] : cases) EXPECT_EQ(Bundle(source).source, expected);
}

TEST_F(IncludesTest, IgnoresIncludesThatAreNotDirectives) {
  Write("a.h");
  for (const std::string source : {"/*\n#include <a.h>\n*/", "// \\\n#include <a.h>",
                                   "x #include <a.h>", "c = '\"'; /*\n#include <a.h>\n*/"}) {
    EXPECT_EQ(Bundle(source).source, source);
  }
}

TEST_F(IncludesTest, LeavesOnlyHarmlessMissingNamesToTheCompiler) {
  EXPECT_EQ(Bundle("#include <own.h> // c\n#include \"../no/a.h\"\n#include </no/a'/*.h>").source,
            "#include <own.h> // c\n#error '../no/a.h' file not found\n"
            "#error '/no/a_/*.h' file not found");
}

TEST_F(IncludesTest, AnswersHasIncludeWithoutShipping) {
  Write("a.h");
  const SourceBundle bundle = Bundle(
      "#if defined(__has_include) && __has_include ( \"a.h\" ) && __has_include(<own.h>)\n"
      "#elif __has_include(</no/a.h>) || __has_include(H)\n"
      "#define HAS __has_include(<a.h>)\n",
      "-DH=<a.h>");
  EXPECT_EQ(bundle.source,
            "#if defined(__has_include) && 1 && __has_include(<own.h>)\n#elif 0 || 1\n"
            "#define HAS 1\n");
  EXPECT_EQ(bundle.headers.size(), 0u);
}

TEST_F(IncludesTest, ResolvesAPathStringifiedFromOptions) {
  Write("cl/inc_vendor.h");
  const SourceBundle bundle =
      Bundle("#include M2S(INCLUDE_PATH/inc_vendor.h)\n",
             "-D INCLUDE_PATH=" + folder_ + "/cl -D XM2S(x)=#x -D \"M2S(x)=XM2S(x)\"");
  EXPECT_EQ(bundle.source, "#include \"yonder-0.h\"\n");
  EXPECT_EQ(Origins(bundle), Paths{folder_ + "/cl/inc_vendor.h"});
}

TEST_F(IncludesTest, TakesAHeaderNameFromTheLastOption) {
  Write("a b.h");
  for (const char* options : {R"(-DH=\"a\ b.h\")", R"(-D H="a b.h")", R"(-DH=1 -DH='"a b.h"')"}) {
    EXPECT_EQ(Origins(Bundle("#include H", options)), Paths{"a b.h"}) << options;
  }
  EXPECT_EQ(Bundle("#include H", R"(-DH="a b.h" -UH)").source,
            "#error cannot include 'H': it does not expand to a file name");
}

TEST_F(IncludesTest, ExpandsMacrosByTheRulesOfC) {
  EXPECT_EQ(Expansion("#define A 1\n#define C(a, b) a##b a\n#define AA 2", "C(A, A)"), "2 1");
  EXPECT_EQ(Expansion("#define C(a, b, c) [a ## b ## c]", "C(,x,)C(,,)C(1,,2)"), "[x][][12]");
  EXPECT_EQ(Expansion("#define A B a\n#define B A b", "A"), "A b a");
  EXPECT_EQ(Expansion("#define f(a) a*g\n#define g(a) f(a)", "f(2)(9)"), "2*9*g");
  EXPECT_EQ(Expansion("#define F(a) <a>", "F F((1,2))"), "F <(1,2)>");
  EXPECT_EQ(Expansion("#define V(a, r...) (a,##r)", "V(1)V(1,2, 3)"), "(1)(1,2, 3)");
  EXPECT_EQ(Expansion("#define E\n#define h x", " a  E/b/**/3d.h .h"), "a /b 3d.h .x");
}

TEST_F(IncludesTest, UsesMacrosFromHeadersFoundThroughMacros) {
  Write("a.h", "#define SECOND <b.h>");
  Write("b.h", "#define THIRD \"c.h\"");
  Write("c.h");
  EXPECT_EQ(Origins(Bundle("#include FIRST\n#include SECOND\n#include THIRD", "-DFIRST=<a.h>")),
            (Paths{"a.h", "b.h", "c.h"}));
}

TEST_F(IncludesTest, LetsTheCompilerPickAmongDefinitions) {
  Write("a.h");
  EXPECT_EQ(Bundle("#ifndef H\n#define H <b.h>\n#endif\n#include H\nx", "-DH=<a.h>").source,
            R"(#ifndef H
#undef YONDER_DEFINITION_OF_H
#define YONDER_DEFINITION_OF_H 1
#line 2
#define H <b.h>
#endif
#line 4
#if defined(H) && YONDER_DEFINITION_OF_H == 0
#line 4
#include "yonder-0.h"
#elif defined(H) && YONDER_DEFINITION_OF_H == 1
#line 4
#error 'b.h' file not found
#else
#line 4
#error cannot include 'H': it does not expand to a file name
#endif
#line 5
x)");
}

TEST_F(IncludesTest, KeepsTheSourcesOwnLineNumbering) {
  const SourceBundle bundle = Bundle("#line 100\n#define H <a>\n#define H <b>\n#include H\nx");
  EXPECT_TRUE(bundle.source.ends_with("#endif\n#line 103\nx")) << bundle.source;
}

TEST_F(IncludesTest, AllowsForAMacroThatIsDefinedOnlyLater) {
  Write("util.h");
  const SourceBundle bundle = Bundle("#include S(util.h)\n#define util 1", "-DQ(x)=#x -DS(x)=Q(x)");
  EXPECT_EQ(Origins(bundle), Paths{"util.h"});
}

TEST_F(IncludesTest, TriesUpTo256Combinations) {
  std::string defines = "#define Q(x) #x\n#define S(x) Q(x)\n";
  for (const char name : std::string("ABCDEFGHI")) {
    for (const char* value : {" 0\n", " 1\n"}) defines += std::string("#define ") + name + value;
  }
  Write("1-1-1-1-1-1-1-1");
  EXPECT_EQ(Origins(Bundle(defines + "#include S(A-B-C-D-E-F-G-H)")), Paths{"1-1-1-1-1-1-1-1"});
  EXPECT_EQ(LastLine(Bundle(defines + "#include S(A-B-C-D-E-F-G-H-I)").source),
            "#error cannot include 'S(A-B-C-D-E-F-G-H-I)': its macros have more than 256 combined "
            "definitions");
}

TEST_F(IncludesTest, ConfinesAFailedExpansionToItsLine) {
  Write("a.h");
  std::string nested = "x";
  for (int i = 0; i < 100; ++i) nested = absl::StrCat("F(", nested, ")");
  const std::pair<std::string, std::string> cases[] = {
      {"M0", "its macros expand too far"},
      {nested, "macro calls nest deeper than 64"},
      {"F(1", "the call of F is not closed"},
      {"F(1, 2)", "F has the wrong number of arguments"},
  };
  for (const auto& [operand, reason] : cases) {
    EXPECT_EQ(
        Bundle(DoublingMacros() + "#include " + operand + "\n#include F(<a.h>)", "-DF(x)=x").source,
        absl::StrCat(DoublingMacros(), "#error cannot include '", operand, "': ", reason,
                     "\n#include \"yonder-0.h\""));
  }
}

TEST_F(IncludesTest, RefusesMoreThan4096Files) {
  std::vector<SourceFile> chain;
  for (int i = 0; i <= 4096; ++i) {
    chain.push_back({std::to_string(i), "#include N(" + std::to_string(i + 1) + ")"});
  }
  EXPECT_EQ(Bundle("#include <1>", "-DN(x)=#x", chain).headers.size(), 4096u);
  const Status status = BundleIncludes("#include <0>", "-DN(x)=#x", chain).status();
  EXPECT_EQ(status.code(), CL_OUT_OF_RESOURCES);
  EXPECT_TRUE(Contains(status.message(), "4096 passes the limit of 4096 files"));
}

TEST_F(IncludesTest, RefusesMoreThan64MiB) {
  Write("big.h");
  std::filesystem::resize_file("big.h", 64 << 20);
  const Status status = BundleIncludes("#include <big.h>", "", {}).status();
  EXPECT_EQ(status.code(), CL_OUT_OF_RESOURCES);
  EXPECT_TRUE(Contains(status.message(), "big.h passes the limit of 64 MiB"));
}

TEST_F(IncludesTest, RefusesEndlessWork) {
  std::string source = DoublingMacros();
  for (int i = 0; i < 1000; ++i) source += "#include M0\n";
  const Status status = BundleIncludes(source, "", {}).status();
  EXPECT_EQ(status.code(), CL_OUT_OF_RESOURCES);
  EXPECT_TRUE(Contains(status.message(), "limit of 8000000 preprocessing steps"));
}

}  // namespace
}  // namespace yonder::core
