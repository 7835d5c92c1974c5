// #include and -I name the client's files.

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

namespace fs = std::filesystem;

// Runs in a new, empty working directory.
class IncludeTest : public ApiTest {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(ApiTest::SetUp());
    std::string name = fs::temp_directory_path() / "yonder-include-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root_ = name;
    fs::current_path(root_);
  }

  void TearDown() override {
    fs::current_path(previous_);
    if (!root_.empty()) fs::remove_all(root_);
    ApiTest::TearDown();
  }

  void WriteFile(const fs::path& name, const std::string& text) {
    fs::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text << "\n";
  }

  Program ProgramAfter(const std::string& preamble) {
    return NewProgram(preamble + "\nkernel void answer(global uint* out) { *out = VALUE; }");
  }

  // Returns what VALUE comes to after the preamble, or 0 if that does not build.
  cl_uint ValueAfter(const std::string& preamble, const std::string& options) {
    const Program program = ProgramAfter(preamble);
    const cl_int error = Build(program, options);
    EXPECT_CL(error) << BuildLog(program);
    return error == CL_SUCCESS ? Answer(program) : 0;
  }

  const fs::path previous_ = fs::current_path();
  fs::path root_;
};

TEST_F(IncludeTest, RelativeDirectoriesAreSearchedInOrder) {
  WriteFile("work/first/a.h", "#define A 1");
  WriteFile("second/a.h", "#define A 2");
  WriteFile("second/b.h", "#define VALUE (A + 10)");
  fs::current_path(root_ / "work");
  EXPECT_EQ(ValueAfter("#include \"a.h\"\n#include <b.h>", "-I first -I../second"), 11u);
}

TEST_F(IncludeTest, AbsoluteDirectoryAndAbsoluteNameAreFound) {
  WriteFile("listed/a.h", "#define A 20");
  WriteFile("unlisted/b.h", "#define VALUE (A + 2)");
  const std::string root = root_;
  EXPECT_EQ(ValueAfter("#include \"a.h\"\n#include \"" + root + "/unlisted/b.h\"",
                       "-I " + root + "/listed"),
            22u);
}

TEST_F(IncludeTest, DirectoryWithASpaceIsFoundAndReportedBack) {
  SKIP_DIRECTLY_ON(kPocl, "a quoted -I directory is not searched");
  WriteFile("my headers/a.h", "#define VALUE 33");
  const std::string options = "-I \"my headers\"";
  const Program program = ProgramAfter("#include \"a.h\"");
  ASSERT_CL(Build(program, options)) << BuildLog(program);
  EXPECT_EQ(Answer(program), 33u);
  EXPECT_EQ(InfoString(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_OPTIONS), options);
}

TEST_F(IncludeTest, WorkingDirectoryIsSearched) {
  WriteFile("a.h", "#define A 40");
  WriteFile("with space/b.h", "#define VALUE (A + 4)");
  EXPECT_EQ(ValueAfter("#include \"a.h\"\n#include \"with space/b.h\"", ""), 44u);
}

TEST_F(IncludeTest, NestedHeadersAreFoundBesideTheirIncluder) {
  WriteFile("top/deep/a.h", "#pragma once\n#include \"b.h\"\n#include \"../../side/c.h\"");
  WriteFile("top/deep/b.h", "#include \"a.h\"\n#define B 50");
  WriteFile("top/b.h", "#error the wrong b.h");
  WriteFile("side/c.h", "#define VALUE (B + 5)");
  EXPECT_EQ(ValueAfter("#include \"deep/a.h\"", "-I top"), 55u);
}

TEST_F(IncludeTest, HeadersNamedByMacrosAreFound) {
  WriteFile("headers/plain.h", "#define A 60");
  WriteFile("headers/kind_6.h", "#define VALUE (A + 6)");
  EXPECT_EQ(ValueAfter(R"(
#define PLAIN "plain.h"
#include PLAIN
#define QUOTE(text) #text
#define EXPAND(text) QUOTE(text)
#define JOIN(prefix, kind) EXPAND(prefix##kind.h)
#define NAME(kind) JOIN(kind_, kind)
#include NAME(KIND))",
                       "-I headers -DKIND=6"),
            66u);
}

TEST_F(IncludeTest, EditedHeaderIsSeenByARebuildAndByANewProgram) {
  SKIP_DIRECTLY_ON(kIntel, "a rebuild with the same options does nothing");
  WriteFile("headers/a.h", "#include \"b.h\"");
  WriteFile("headers/b.h", "#define VALUE 71");
  // The edits keep the size and the time, so only the contents tell the versions apart.
  const auto edit = [&, time = fs::last_write_time("headers/b.h")](const std::string& text) {
    WriteFile("headers/b.h", text);
    fs::last_write_time("headers/b.h", time);
  };
  const Program program = ProgramAfter("#include \"a.h\"");
  ASSERT_CL(Build(program, "-I headers")) << BuildLog(program);
  edit("#define VALUE 72");
  ASSERT_CL(Build(program, "-I headers"));
  EXPECT_EQ(Answer(program), 72u);
  edit("#define VALUE 73");
  EXPECT_EQ(ValueAfter("#include \"a.h\"", "-I headers"), 73u);
}

TEST_F(IncludeTest, MissingHeaderFailsTheBuildOnlyWhereItIsReached) {
  const Program program = ProgramAfter("#ifndef VALUE\n#include \"absent.h\"\n#endif");
  EXPECT_EQ(Build(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_PRED2(Contains, BuildLog(program), "absent.h");
  if (DirectlyOn(kIntel)) return;  // Once a build has failed, it repeats that failure.
  ASSERT_CL(Build(program, "-DVALUE=88"));
  EXPECT_EQ(Answer(program), 88u);
}

}  // namespace
}  // namespace yonder::api_test
