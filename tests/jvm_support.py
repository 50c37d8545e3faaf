"""Small Maven and Gradle projects."""

import os
import shutil
from pathlib import Path

from support import need

GRADLE = Path(os.environ.get("REDFIRST_TEST_GRADLE") or Path.home() / ".cache/redfirst-test-gradle") / "bin"
CODE, TESTS = "src/main/java/shop/Shop.java", "src/test/java/shop/ShopTest.java"
JUNIT4, JUNIT5 = "junit:junit:4.13.2", "org.junit.jupiter:junit-jupiter:5.14.2"
MOCKITO = "org.mockito:mockito-core:5.25.0"

SHOP = """
    package shop;

    public class Shop {
        public int shipping(int total) {
            if (total >= 5000) {
                return 0;
            }
            return 490;
        }
    }
"""
SHOP_TESTS = """
    package shop;

    import static org.junit.jupiter.api.Assertions.*;

    import org.junit.jupiter.api.*;
    import org.junit.jupiter.params.ParameterizedTest;
    import org.junit.jupiter.params.provider.ValueSource;

    class ShopTest {
        Shop shop = new Shop();

        @ParameterizedTest
        @ValueSource(ints = {200, 4999})
        void smallOrder(int total) {
            assertEquals(490, shop.shipping(total));
        }

        @Nested
        class FromFifty {
            @Test
            @DisplayName("is free")
            void free() {
                assertEquals(0, shop.shipping(5000));
            }
        }
    }
"""


def need_maven():
    need(shutil.which("mvn") and shutil.which("javac"), "Maven and a JDK")


def dependencies(*names, scope="test"):
    entry = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version><scope>{}</scope>"
    return "".join(f"<dependency>{entry.format(*name.split(':'), scope)}</dependency>" for name in names)


def pom(libraries="", *, name="shop", rest="", plugins="", build=""):
    return f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>{rest}
  <properties><maven.compiler.release>25</maven.compiler.release></properties>
  <dependencies>{libraries}</dependencies>
  <build>{build}<plugins>{plugins}
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.16.0</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.7.0</version></plugin>
  </plugins></build>
</project>
"""


MAVEN_SHOP = {".gitignore": "target/\n", "pom.xml": pom(dependencies(JUNIT5, MOCKITO)), CODE: SHOP, TESTS: SHOP_TESTS}
