// The only intentional data race in the core.
//
// Threads update shared weights without locks (Hogwild: Niu et al., 2011). Two threads rarely write the same
// row concurrently, and when they do, one small gradient update is lost.
#pragma once

#ifdef __SANITIZE_THREAD__
extern "C" {
void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);
void AnnotateIgnoreWritesBegin(const char* file, int line);
void AnnotateIgnoreWritesEnd(const char* file, int line);
}
#endif

namespace minent {

struct Hogwild {
  // Returns access(), with ThreadSanitizer reports suppressed. Every access to weights that another thread
  // may be writing must use this function; `make races` verifies that.
  template <class Access>
  static auto access_shared_memory(const Access& access) {
#ifdef __SANITIZE_THREAD__
    const struct SanitizerSuppression {
      SanitizerSuppression() {
        AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
      }
      ~SanitizerSuppression() {
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
        AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
      }
    } suppression;
#endif
    return access();
  }
};

}  // namespace minent
