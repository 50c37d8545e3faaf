package redfirst;

import java.util.List;
import java.util.Set;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** JUnit 4 without the platform. */
final class Vintage implements Engine {
    @Override
    public void run(List<Class<?>> classes, Set<List<String>> tests, Listener listener) {
        JUnitCore core = new JUnitCore();
        core.addListener(new RunListener() {
            private boolean reported;

            @Override
            public void testStarted(Description test) {
                reported = false;
                listener.started(test.getClassName(), nameOf(test));
            }

            @Override
            public void testFailure(Failure failure) {
                end(failure.getDescription(), "failed", failure.getException());
            }

            @Override
            public void testAssumptionFailure(Failure failure) {
                end(failure.getDescription(), "skipped", failure.getException());
            }

            @Override
            public void testIgnored(Description test) {
                end(test, "skipped", null);
            }

            @Override
            public void testFinished(Description test) {
                if (!reported) {
                    end(test, "passed", null);
                }
            }

            private void end(Description test, String outcome, Throwable error) {
                reported = true;
                if (!test.getClassName().equals(Filter.class.getName())) { // which says that nothing matched
                    listener.ended(test.getClassName(), nameOf(test), outcome, error);
                }
            }
        });
        Filter filter = new Filter() {
            @Override
            public boolean shouldRun(Description test) {
                return test.isTest() ? Engine.isAmong(tests, test.getClassName(), nameOf(test))
                        : test.getChildren().stream().anyMatch(this::shouldRun);
            }

            @Override
            public String describe() {
                return "the tests in question";
            }
        };
        classes.forEach(one -> core.run(Request.aClass(one).filterWith(filter)));
    }

    private static String nameOf(Description test) {
        return test.getMethodName() == null ? "" : test.getMethodName();
    }
}
