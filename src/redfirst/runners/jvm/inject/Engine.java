package redfirst;

import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** A test framework. A test is known by its class and by the name that reports give it. */
interface Engine {
    void run(List<Class<?>> classes, Set<List<String>> tests, Listener listener);

    /** Each of the tests is a class and a method. No method means all of the class. */
    static boolean isAmong(Set<List<String>> tests, String className, String name) {
        return tests.contains(Arrays.asList(className, name.replaceFirst("(?s)\\[.*", "")))
                || tests.contains(Arrays.asList(className, name.replaceFirst("(?s)(?<! )\\(.*", "")))
                || tests.contains(Arrays.asList(className.replaceFirst("\\$.*", ""), ""));
    }

    interface Listener {
        void started(String className, String name);

        /** The name is empty for what befalls a whole class. */
        void ended(String className, String name, String outcome, Throwable error);
    }
}
