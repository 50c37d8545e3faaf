package redfirst;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** JUnit 5 and later, and whatever else runs on its platform. */
final class Platform implements Engine {
    private final Launcher launcher = LauncherFactory.create();
    /** What an earlier search found. Searching a whole class again would cost more than most tests do. */
    private final Map<Set<List<String>>, List<String>> known = new HashMap<>();

    @Override
    public void run(List<Class<?>> classes, Set<List<String>> tests, Listener listener) {
        List<String> found = new ArrayList<>();
        PostDiscoveryFilter filter = test -> {
            TestSource source = test.getSource().orElse(null);
            boolean wanted = !(source instanceof MethodSource)
                    || Engine.isAmong(tests, classOf(source), ((MethodSource) source).getMethodName());
            String id = test.getUniqueId().toString();
            if (wanted && (source instanceof MethodSource || !test.isRoot() && !isJupiter(id))) {
                found.add(id);
            }
            return FilterResult.includedIf(wanted);
        };
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request()
                .filters(filter)
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
        if (known.containsKey(tests)) {
            known.get(tests).forEach(id -> request.selectors(DiscoverySelectors.selectUniqueId(id)));
        } else {
            classes.forEach(one -> request.selectors(DiscoverySelectors.selectClass(one)));
        }
        launcher.execute(request.build(), new TestExecutionListener() {
            private String className = "";
            private String method = "";

            @Override
            public void executionStarted(TestIdentifier test) {
                String name = nameOf(test);
                if (test.isTest()) {
                    listener.started(className, name);
                }
            }

            @Override
            public void executionSkipped(TestIdentifier test, String reason) {
                String name = nameOf(test);
                listener.ended(className, name, "skipped", null);
            }

            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                String outcome = new String[] {"passed", "skipped", "failed"}[result.getStatus().ordinal()];
                if (test.isTest() || !outcome.equals("passed")) {
                    String name = nameOf(test);
                    listener.ended(className, name, outcome, result.getThrowable().orElse(null));
                }
            }

            /** A dynamic test may have no source, and then belongs to the method that was met last. */
            private String nameOf(TestIdentifier test) {
                TestSource source = test.getSource().orElse(null);
                if (source instanceof MethodSource || source instanceof ClassSource) {
                    className = classOf(source);
                    method = source instanceof MethodSource ? ((MethodSource) source).getMethodName() : "";
                }
                String reported = test.getLegacyReportingName();
                return test.isTest() || !method.isEmpty() ? reported.startsWith(method) ? reported : method : "";
            }
        });
        // Other engines may be unable to find a test by its id.
        if (!found.isEmpty() && found.stream().allMatch(Platform::isJupiter)) {
            known.putIfAbsent(tests, found);
        }
    }

    private static boolean isJupiter(String id) {
        return id.startsWith("[engine:junit-jupiter]");
    }

    private static String classOf(TestSource source) {
        return source instanceof MethodSource ? ((MethodSource) source).getClassName() : ((ClassSource) source).getClassName();
    }
}
