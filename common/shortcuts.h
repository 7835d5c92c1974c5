// The off switches: YONDER_DISABLE is a comma-separated list of shortcut names, or "all".
#pragma once

namespace yonder {

enum class Shortcut {
  kBatching,     // "batching": several commands share a message.
  kKnownShapes,  // "known-shapes": what the driver has accepted once is not waited for again.
  kEarlyWrite,   // "early-write": a small blocking write returns once its bytes are copied.
  kSpinning,     // "spinning": a thread polls briefly before it sleeps.
  kCompression,  // "compression": staged data is compressed on a slow link.
  kPinning,      // "pinning": the worker registers its staging memory with the driver.
  kWarmContext,  // "warm-context": a waiting worker creates its first context in advance.
};

bool Enabled(Shortcut shortcut);

}  // namespace yonder
