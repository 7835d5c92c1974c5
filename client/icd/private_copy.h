// Loads a library so that it shares nothing with another version of itself in the process.
#pragma once

namespace yonder::icd {

// Deep binding is not enough: the dynamic linker keeps one definition of each STB_GNU_UNIQUE
// symbol, such as a template's static member, for the whole process. So this loads a copy in memory
// in which those symbols are weak. It then stands for its soname, for as long as the process lives.
bool LoadPrivateCopy(const char* path);

}  // namespace yonder::icd
