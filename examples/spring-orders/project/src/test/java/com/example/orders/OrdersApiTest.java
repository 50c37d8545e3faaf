package com.example.orders;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import java.time.Clock;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.ResultActions;

@SpringBootTest
@AutoConfigureMockMvc
class OrdersApiTest {
    @Autowired MockMvc mvc;
    @MockitoBean Clock clock;

    private ResultActions orders(String key) throws Exception {
        return mvc.perform(get("/api/orders").header("X-API-Key", key));
    }

    @Test
    void listsTheOrders() throws Exception {
        orders("alpha").andExpect(status().isOk()).andExpect(content().json("[\"mug\", \"pen\"]"));
    }
}
